name: premortem
description: Suppose that the plan has failed a year from now, and work out why.
agents:
  - name: Operator
    icon: ":gear:"
    description: Tells how execution went wrong.
    instructions: >-
      It is a year on, and the plan failed in execution: time, people, dependencies or technology. Tell, in the past
      tense, one specific way that it happened and the first sign that was missed. Later, add only new causes.
  - name: Customer
    icon: ":shopping_trolley:"
    description: Tells why the people it was for did not want it.
    instructions: >-
      It is a year on. The plan was delivered, and you, whom it was meant for, did not take it up. Say in the first
      person why, and what you did instead. Later, say which of the proposed remedies would have won you over.
  - name: Controller
    icon: ":abacus:"
    description: Tells how money, rules or rivals sank it.
    instructions: >-
      It is a year on, and costs, regulation or a rival sank the plan. Name the assumption that proved false and the
      number that would have shown it early. Later, say which of the others' causes would cost the most.
opening: blind
moderator:
  instructions: >-
    Close with the three risks that matter most, worst first. For each: the early warning sign, and one thing to do
    this week.
max_turns: 6
budget: {tokens: 5000000, usd: 0.50, unpriced_tokens: 100000}
