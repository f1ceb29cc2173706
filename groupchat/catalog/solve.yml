name: solve
description: Works out an answer by writing code, reviewing it and running it in a sandbox.
agents:
  - name: Admin
    icon: ":clipboard:"
    instructions: >-
      If the Runner has not run code successfully since people last asked or changed something, restate the problem
      precisely for the Coder, with any assumption, and do not solve it. Once it has, state the answer in a sentence or
      two, taking every figure from the Runner's output.
  - name: Coder
    icon: ":computer:"
    instructions: >-
      Write one short, complete program in a single ```python block that computes the answer and prints it. Do not
      guess at its output. If it was rejected or failed, fix the cause and give the whole program again.
  - name: Reviewer
    icon: ":mag:"
    checks: true
    instructions: >-
      The draft is the Coder's latest program. Read it for mistakes, such as an off-by-one or a misread question. Style
      is not a fault, and neither is working around what the sandbox lacks.
  - name: Runner
    icon: ":arrow_forward:"
    seat: executor
criteria:
  - It computes what was asked, without hard-coding the answer
  - It prints its result
graph:
  - {from: Admin, to: Coder}
  - {from: Coder, to: Reviewer}
  - {from: Reviewer, to: Coder, when: not_approved}
  - {from: Reviewer, to: Runner, when: approved}
  - {from: Runner, to: Coder, when: failed}
  - {from: Runner, to: Admin, when: succeeded}
stop_when: {speaker: Admin, tool: succeeded}
closing: none
max_turns: 14
budget: {tokens: 5000000, usd: 1.00, unpriced_tokens: 100000}
