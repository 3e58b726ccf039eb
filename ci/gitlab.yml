# Checks the memory models on every push, and real hardware on the weak-memory runners.
# It is .gitlab-ci.yml, or is included from there, with the script that it runs in .litmus/gate.
#
# Set these in the project's CI/CD variables:
#   LITMUS_SOURCE           a git URL to install litmus from, for runners that do not have it on PATH
#   LITMUS_AARCH64_RUNNER   the tag of an aarch64 runner, such as saas-linux-small-arm64
#   LITMUS_RISCV64_RUNNER   the tag of a riscv64 runner
# A hardware job whose runner has no tag is left out.

# One pipeline for each push: the merge request's if one is open, and else the branch's.
# A `workflow` in the file that includes this one takes its place.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

.litmus:
  image: rust:1
  script:
    - sh .litmus/gate "$LITMUS_MODE"
  artifacts:
    when: always
    paths: [litmus-results]
    reports:
      junit: litmus-results/junit.xml

litmus-models:
  extends: .litmus
  # A job with no rules may be left out of a merge request's pipeline.
  rules:
    - when: on_success
  variables:
    LITMUS_MODE: models

litmus-aarch64:
  extends: .litmus
  tags: [$LITMUS_AARCH64_RUNNER]
  rules:
    - if: $LITMUS_AARCH64_RUNNER
  variables:
    LITMUS_MODE: hardware
    LITMUS_ARCH: aarch64

litmus-riscv64:
  extends: .litmus
  tags: [$LITMUS_RISCV64_RUNNER]
  rules:
    - if: $LITMUS_RISCV64_RUNNER
  variables:
    LITMUS_MODE: hardware
    LITMUS_ARCH: riscv64
