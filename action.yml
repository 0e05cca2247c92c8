name: gainsay
description: Adversarial review of a pull request, with each finding's test run in a sandbox

inputs:
  anthropic-api-key:
    description: The key for Claude Code. With no key and no backend, only the built-in checks run
    default: ''
  backend:
    description: What to give `gainsay review --with`, if not Claude Code. Install it in an earlier step
    default: ''
  base:
    description: The commit to compare the checkout with
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  args:
    description: More flags for `gainsay review`, divided by spaces
    default: ''
  verify:
    description: Whether to fail the job unless `gainsay verify` passes
    default: 'false'
  sarif:
    description: Whether to upload the findings to code scanning
    default: 'true'
  archive:
    description: The address of a release archive, if not that of the action's own release
    default: ''
  sha256:
    description: The archive's SHA-256, if not the one published beside it
    default: ''

outputs:
  status:
    description: The exit code of `gainsay review`
    value: ${{ steps.review.outputs.status }}
  markdown:
    description: The path of the report in markdown
    value: ${{ steps.review.outputs.markdown }}
  sarif:
    description: The path of the report in SARIF, if the review was complete
    value: ${{ steps.review.outputs.sarif }}

runs:
  using: composite
  steps:
    - name: Download gainsay
      id: download
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/install" download

    - name: Restore an earlier build
      id: cache
      if: steps.download.outputs.build-key != ''
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/gainsay/bin
        key: ${{ steps.download.outputs.build-key }}

    - name: Build gainsay
      if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/install" build

    # Saved now, since a job that `verify` fails saves nothing at its end.
    - name: Keep the build
      if: steps.download.outputs.build-key != '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/gainsay/bin
        key: ${{ steps.download.outputs.build-key }}

    - name: Install Claude Code
      if: inputs.anthropic-api-key != '' && (inputs.backend == '' || inputs.backend == 'claude')
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/install" claude

    # Only on GitHub's own machines, which are thrown away after the job.
    - name: Install the sandbox
      if: runner.os == 'Linux' && runner.environment == 'github-hosted'
      shell: bash
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/install" sandbox

    - name: Review
      id: review
      shell: bash
      env:
        API_KEY: ${{ inputs.anthropic-api-key }}
        BACKEND: ${{ inputs.backend }}
        BASE: ${{ inputs.base }}
        ARGS: ${{ inputs.args }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/run" review

    # It fails where code scanning is off, which is no fault of the change.
    - name: Upload SARIF
      if: inputs.sarif == 'true' && steps.review.outputs.sarif != ''
      continue-on-error: true
      uses: github/codeql-action/upload-sarif@v4
      with:
        sarif_file: ${{ steps.review.outputs.sarif }}
        category: gainsay

    - name: Verify
      if: inputs.verify != 'false'
      shell: bash
      env:
        VERIFY: ${{ inputs.verify }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/action/run" verify
