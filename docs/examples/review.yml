# Reviews each pull request with gainsay. Copy it to .github/workflows/; see docs/ci.md.
name: gainsay

# Never pull_request_target, which would give a fork's change the repository's secrets.
on: pull_request

permissions:
  contents: read

concurrency:
  group: gainsay-${{ github.event.pull_request.number }}
  cancel-in-progress: true

env:
  # Set these to the git repository that you get gainsay from, and a commit of it that you trust.
  GAINSAY_SOURCE: https://example.com/gainsay.git
  GAINSAY_COMMIT: main
  # text goes to the job's log. json, sarif or html is kept for a week as an artifact.
  FORMAT: text

jobs:
  review:
    # Anyone can read a public repository's logs and artifacts. Remove this line to accept that.
    if: github.event.repository.private
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # Before the checkout, so that no file in the change can steer cargo or npm.
      - name: Install gainsay and Claude Code
        run: |
          rustup toolchain install 1.95 --profile minimal
          cargo +1.95 install --locked --git "$GAINSAY_SOURCE" --rev "$GAINSAY_COMMIT" gainsay
          npm install --global @anthropic-ai/claude-code@2.1.358

      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
          persist-credentials: false

      - name: Review
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
          RANGE: ${{ github.event.pull_request.base.sha }}...${{ github.event.pull_request.head.sha }}
        run: |
          # A fork's pull request has no key, so it gets the built-in checks alone.
          model=()
          if [ -n "$ANTHROPIC_API_KEY" ]; then model=(--with claude); fi
          report=$RUNNER_TEMP/gainsay.$FORMAT
          status=0

          # The report quotes the change, and the runner must not obey what it quotes.
          pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
          echo "::stop-commands::$pause"
          gainsay review "$RANGE" --no-run --format "$FORMAT" "${model[@]}" >"$report" || status=$?
          if [ "$FORMAT" = text ]; then cat "$report"; fi
          echo "::$pause::"

          if [ "$status" -ne 0 ]; then
            echo "::warning::The review did not finish (exit $status), so the change is not cleared."
          fi

      - if: env.FORMAT != 'text'
        uses: actions/upload-artifact@v4
        with:
          name: gainsay-report
          path: ${{ runner.temp }}/gainsay.${{ env.FORMAT }}
          retention-days: 7
