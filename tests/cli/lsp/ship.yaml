workflows:
  ship:
    description: Prüfen 🚀
    initialState: plan
    initialContext: { tries: 0 }
    states:
      plan:
        goal: Make a plan
        transitions:
          go:
            target: "check" # the "next" state
            inputSchema: { properties: { summary: { type: string } } }
            output: { summary: $.arguments.summary }
      check:
        transitions:
          finish:
            target: done
            executor: { kind: cli, command: "true" }
            branches:
              - { when: { kind: expr, expr: "$.context.tries < 3" }, target: check }
      done:
        terminal: true
