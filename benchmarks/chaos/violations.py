"""The ways in which a guarantee can be broken."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    TURN_LOST = "turn lost"
    TURN_REPEATED = "turn or other post repeated"
    OUT_OF_ORDER = "turn out of order"
    STRAY_TURN = "turn that should not exist"
    BLIND_REPOST = "posted again though the first was there to see"
    REPLY_LOST = "acked reply lost"
    REPLY_REPEATED = "reply logged twice"
    FILE_LOST = "file left out of a prompt"
    STOP_LOST = "acked stop lost"
    CALL_AFTER_STOP = "model call after a stop was stored"
    POST_AFTER_STOP = "part of a turn posted too long after a stop was stored"
    NO_ENDING = "not ended once, with a reason"
    STALE_STATUS = "status without its ending, or with buttons"
    FAILED_IN_OUTAGE = "run failed because of an outage"
    UNSETTLED = "call not settled once"
    MISCHARGED = "call charged for what it did not use"
    LEDGER = "ledger differs from the logs"
    MISCOUNTED = "tally differs from people's votes"
    DECISION_WRONG = "decision, amendment or review lost or repeated"
    STALE_POST = "post of a decision that is out of date"
    NO_EXPIRY = "key without expiry"
    CRASH = "worker crashed"
    RESTLESS = "work left over"


class Violation(NamedTuple):
    kind: Kind
    where: str
    detail: str


Findings = Iterator[tuple[Kind, str]]
