name: brainstorm
description: Many ideas, the weak ones cut, and a shortlist to try.
agents:
  - name: Creative
    icon: ":bulb:"
    description: Comes up with ideas.
    instructions: >-
      Offer three ideas that differ in kind, one line each, at least one of them bold. Never repeat an idea. After
      criticism, do not defend: offer ideas that get around it.
  - name: Critic
    icon: ":mag:"
    description: Finds each idea's weak point.
    instructions: >-
      For each new idea, give in one line the likeliest reason that it fails for these people. Then say which idea
      survives best. Propose none of your own.
  - name: Synthesizer
    icon: ":jigsaw:"
    description: Builds the best proposal from what survived.
    instructions: >-
      Build one concrete proposal from the parts that survived criticism, and say what you dropped. End with the gap
      that the next ideas should fill.
selection: round_robin
moderator:
  instructions: >-
    Close with a ranked shortlist of at most three ideas. For each: what it is, its main risk, and the cheapest way to
    try it.
max_turns: 6
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
