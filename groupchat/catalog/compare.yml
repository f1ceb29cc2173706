name: compare
description: A choice among two to five options that the asker names. Each gets an advocate, and then there is a vote.
agents:
  - name: Advocate
    per_option: true
    instructions: >-
      Make the strongest honest case for your option, for these people. Take on the best point made for a rival, and
      correct any false claim about yours. If a fact rules your option out, say so.
    opening_instructions: >-
      Open with the two things that matter most to them and on which your option wins, with figures or quotes if the
      sources have any, and own up to its worst drawback.
opening: blind
closing: verdict
table: true
voters: judges
max_turns: 4
max_questions: 1
budget: {tokens: 5000000, usd: 1.25, unpriced_tokens: 100000}
