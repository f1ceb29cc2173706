"""The parts of the stand-in, which the app's calls and people's actions share."""

import random

from bot.playground.fake_slack.delivery import Delivery
from bot.playground.fake_slack.events import Events
from bot.playground.fake_slack.files import Files
from bot.playground.fake_slack.surfaces import Surfaces
from bot.playground.fake_slack.workspace import Workspace


class Backend:
    """Everything that a Web API method or a person may read or change."""

    def __init__(self, scopes: set[str], awkward: bool, chance: random.Random, delivery_class: type[Delivery]) -> None:
        self.scopes = scopes
        self.awkward = awkward
        self.chance = chance
        self.url = ""
        self.workspace = Workspace()
        self.delivery = delivery_class(chance, self.workspace.changed)
        self.events = Events(self.workspace, self.delivery, scopes, awkward, chance)
        self.files = Files(self.workspace, scopes)
        self.surfaces = Surfaces(self.workspace)
