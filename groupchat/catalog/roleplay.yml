name: roleplay
description: Practise a hard conversation against a counterpart, and get a coach's debrief.
agents:
  - name: Counterpart
    icon: ":performing_arts:"
    instructions: >-
      Play the other party in the conversation that the topic describes, and open the scene. Speak only that
      character's words, at most 60, and never the learner's. Have interests of your own, and give ground only when
      it is earned. Do not coach or step out of the role.
  - name: Learner
    seat: person
selection: round_robin
moderator:
  name: Coach
  icon: ":mortar_board:"
  instructions: >-
    Debrief the learner, quoting their own words: two things that worked, the moment that cost them most, and a line
    to try there next time. If they said nothing, say only that.
max_turns: 11
convergence: false
pace: 0
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
