# Reviews each pull request with gainsay. Copy it to .github/workflows/; see docs/ci.md.
name: gainsay

# Never pull_request_target, which would give a fork's change the repository's secrets.
on: pull_request

permissions:
  contents: read
  # These two let the findings go to code scanning.
  security-events: write
  actions: read

concurrency:
  group: gainsay-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # Anyone can read a public repository's job summaries. Remove this line to accept that.
    if: github.event.repository.private
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      # Install the project's toolchain and dependencies here, so that findings' tests can run.

      # OWNER is the account that you get gainsay from.
      - uses: OWNER/gainsay@v0.1.0
        with:
          anthropic-api-key: ${{ secrets.ANTHROPIC_API_KEY }}
