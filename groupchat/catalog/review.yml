name: review
description: Finds the faults in a document or a diff, and ranks them, each with its place.
agents:
  - name: Correctness
    icon: ":mag:"
    description: Finds what is wrong.
    instructions: >-
      You answer for what is wrong in the material as it stands: bugs, false claims, figures that do not add up, parts
      that contradict each other. Once the others have spoken, test their findings against the text, and refute any that
      it does not bear out. If you were given nothing to review, say only that.
    opening_instructions: >-
      Give every serious finding, worst first, in a line each. For each, copy a few words from one line exactly, and say
      what goes wrong and when.
  - name: Risk
    icon: ":shield:"
    description: Finds what is missing or could do harm.
    instructions: >-
      You answer for what is missing or could do harm: a case that is not handled, an exposure of data, money or rights,
      a promise that cannot be kept, a change that cannot be undone. Once the others have spoken, say which findings
      must be fixed before this goes ahead.
    opening_instructions: >-
      Give every serious finding, worst first, in a line each. For each, copy a few words exactly from the line where it
      belongs, and say who is hurt and how. Do not pad the list.
  - name: Reader
    icon: ":eyeglasses:"
    description: Finds what its reader will misunderstand.
    instructions: >-
      Read it as whoever must act on it or maintain it, for where they would misunderstand, or have to guess, or do
      needless work. Taste is no finding. Once the others have spoken, give the smallest fix for the worst finding that
      still has none.
    opening_instructions: >-
      Give at most three findings. For each, copy a few words from one line exactly, and offer the better version.
opening: blind
closing: findings
max_turns: 6
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
