name: draft
description: Writes an email, a post or other text. A writer drafts and a checker checks, until it is approved.
agents:
  - name: Writer
    icon: ":writing_hand:"
    instructions: >-
      Write the text that was asked for, ready to paste, in plain words for its reader. Use only facts from the
      thread, and put [square brackets] around any that the asker must fill in.
  - name: Checker
    icon: ":white_check_mark:"
    instructions: >-
      Read the draft as its reader would. Fail a criterion only for a fault that you can point to, and say how to fix
      it. Matters of taste and placeholders in square brackets are not faults. Do not rewrite the draft.
selection: maker_checker
criteria:
  - It does what was asked, for the intended reader
  - It states no fact that the thread does not support
  - It is clear, and no longer than it needs to be
max_turns: 6
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
