"""What people and programs are told when a closing falls short."""

NOT_UPDATED = "There was no new vote, so the earlier verdict stands."
OUTPUT_CUT = "it was cut off at the length limit"


def output_unfit(name: str, problem: str) -> str:
    remedy = "Raise the moderator's max_tokens" if problem == OUTPUT_CUT else "Describe or loosen those fields"
    return f"The model could not fill in {name} in two tries: {problem}. {remedy}, or use another model."


def output_unpaid(name: str, refusal: str) -> str:
    return f"Too little of the budget was left to fill in {name}. {refusal}"
