"""Why a command to Redis failed, and the remedy, in words that hold no address, user name or key."""

import re

from redis.exceptions import ResponseError

OUT_OF_REACH = "Redis is out of reach. Work waits until it is back."

# By Redis's own words and not by class, since a script or a cluster's client wraps the error in another.
_CAUSES = {
    r"\bOOM\b": "Redis is full, and refuses writes. Raise its maxmemory, or shorten retention in the config file.",
    r"\bMISCONF\b": "Redis cannot write to its disk, and refuses writes. Free some space there, and see Redis's log.",
    r"\b(READONLY|MASTERDOWN)\b": "Redis is a read-only replica. Point REDIS_URL at the primary.",
    r"\bNOREPLICAS\b": "Redis has fewer replicas than min-replicas-to-write, and refuses writes. Bring them back.",
    r"\b(WRONGPASS|NOAUTH|AuthenticationError)\b": "Redis refused the user name or password. Correct REDIS_URL.",
    r"\bNOPERM\b|ACL failure|user executing the script": (
        "Redis's ACL denies this user a command or a key. Allow it to read, write and run scripts on "
        "the keys and channels under ROUNDTABLE_KEY_PREFIX. ACL LOG shows what was denied."
    ),
    r"\b(MOVED|ASK|CROSSSLOT)\b|not allowed in cluster mode": (
        "Redis is a cluster. Start REDIS_URL with redis+cluster://, or rediss+cluster:// for TLS."
    ),
    r"Cluster mode is not enabled|cluster support disabled": "Redis is not a cluster. Take +cluster out of REDIS_URL.",
    r"\b(CLUSTERDOWN|SlotNotCoveredError)\b": (
        "Redis is a cluster with slots that no node serves. Mend it, and check that REDIS_URL has +cluster."
    ),
    r"DB index is out of range": "Redis has no database of that number. End REDIS_URL with /0.",
    r"\bLOADING\b": "Redis is loading its data. Work waits until it has finished.",
    r"\bBUSY\b": "Redis is held up by a script. Wait for it, or end it with SCRIPT KILL.",
    r"max number of clients": "Redis has too many connections. Raise its maxclients.",
}


def cause(error: BaseException) -> str:
    code = getattr(error, "status_code", None)
    said = f"{type(error).__name__} {code} {error}"
    for pattern, words in _CAUSES.items():
        if re.search(pattern, said):
            return words
    if isinstance(error, ResponseError):
        return f"Redis refused a command ({code or 'ERR'}). See Redis's log."
    if error.__cause__:
        return cause(error.__cause__)
    return OUT_OF_REACH
