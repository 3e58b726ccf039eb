name: condition-variable
about: >-
  A condition variable with a locked wait list. A signaller that peeks at the list without the lock
  can miss a sleeper that has missed the condition.
sections:
  - heading: the signaller
    rows:
      - { label: peeks first (traditional), test: condition-variable-broken, backend: traditional }
      - { label: peeks first (stdatomic), test: condition-variable-broken, backend: stdatomic }
      - { label: takes the lock (traditional), test: condition-variable, backend: traditional }
      - { label: takes the lock (stdatomic), test: condition-variable, backend: stdatomic }
