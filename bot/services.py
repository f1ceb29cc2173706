"""What a running bot is made of."""

from dataclasses import dataclass

from bot.config import Config
from bot.shelf import Shelf
from bot.slack.api import Slack
from bot.slack.people import People
from bot.store.database import Database
from bot.store.jobs import Jobs
from bot.store.schedule import Schedule
from groupchat import Models, Toolbox


@dataclass(frozen=True)
class Services:
    config: Config
    shelf: Shelf
    models: Models
    toolbox: Toolbox
    slack: Slack
    people: People
    db: Database
    schedule: Schedule
    jobs: Jobs
