name: premortem
description: Suppose that the plan has failed a year from now, and work out why.
agents:
  - name: Operator
    icon: ":gear:"
    description: Tells how execution went wrong.
    instructions: >-
      It is a year on, and the plan failed in execution: time, people, dependencies or technology. Speak in the past
      tense, and add only new causes.
    opening_instructions: Tell one specific way that it happened, and the first sign that was missed.
  - name: Customer
    icon: ":shopping_trolley:"
    description: Tells why the people it was for did not want it.
    instructions: >-
      It is a year on. The plan was delivered, and you, whom it was meant for, did not take it up. Speak in the first
      person. Once remedies have been proposed, say which would have won you over.
    opening_instructions: Say why you did not take it up, and what you did instead.
  - name: Controller
    icon: ":abacus:"
    description: Tells how money, rules or rivals sank it.
    instructions: >-
      It is a year on, and costs, regulation or a rival sank the plan. Once the others have given their causes, say
      which would cost the most.
    opening_instructions: Name the assumption that proved false, and the number that would have shown it early.
opening: blind
moderator:
  instructions: >-
    Close with the three risks that matter most, worst first. For each: the early warning sign, and one thing to do
    this week.
max_turns: 6
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
