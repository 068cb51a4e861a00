name: samediff
description: Show what a change does that a caller can see, in the job summary and as an artifact.
branding: {icon: git-pull-request, color: purple}

inputs:
  base:
    description: The ref to compare against. By default a pull request's fork point, or the commit before a push.
    default: ""
  head:
    description: The ref with the change.
    default: HEAD
  working-directory:
    description: Where to look for samediff.yml.
    default: .
  args:
    description: More flags for `samediff differential`, split at spaces, such as `--jobs 4`.
    default: ""
  fail-on-change:
    description: With `false`, a change or an unchecked part is reported and the step still passes.
    default: "true"
  comment:
    description: With `true`, keep the report in one comment on the pull request. The job must then be able to write, so the `comment` action in a job of its own is safer.
    default: "false"
  cache:
    description: With `false`, `setup` runs anew in each job.
    default: "true"
  artifact-name:
    description: The name of the uploaded artifact. It must be unique in the workflow run.
    default: samediff
  release-url:
    description: A folder with the release archives and SHA256SUMS. By default this action's own release.
    default: ""

outputs:
  exit-code:
    description: 0 passed, 1 changed or not checked, 2 error.
    value: ${{ steps.compare.outputs.exit-code }}
  artifacts:
    description: The folder with report.json, report.md, report.html, report.sarif, the snapshots and the logs.
    value: ${{ steps.compare.outputs.artifacts }}

runs:
  using: composite
  steps:
    - name: Install samediff
      shell: bash
      env:
        RELEASE_URL: ${{ inputs.release-url }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
      run: '"$GITHUB_ACTION_PATH/action/install"'

    - name: Fetch the history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SAMEDIFF_BASE: ${{ inputs.base || github.event.merge_group.base_sha || (!github.base_ref && github.event.before) || '' }}
        SAMEDIFF_TOKEN: ${{ github.token }}
      run: '"$GITHUB_ACTION_PATH/action/prepare"'

    - name: Restore the setup cache
      if: ${{ inputs.cache == 'true' }}
      id: cache
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/samediff-setups
        key: samediff-${{ runner.os }}-${{ runner.arch }}-${{ inputs.artifact-name }}-${{ github.sha }}
        restore-keys: samediff-${{ runner.os }}-${{ runner.arch }}-${{ inputs.artifact-name }}-

    - name: Compare
      id: compare
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SAMEDIFF_BASE: ${{ inputs.base || github.event.merge_group.base_sha || (!github.base_ref && github.event.before) || '' }}
        SAMEDIFF_HEAD: ${{ inputs.head }}
        SAMEDIFF_ARGS: ${{ inputs.args }}
        SAMEDIFF_FAIL_ON_CHANGE: ${{ inputs.fail-on-change }}
        SAMEDIFF_KEEPS_SETUPS: ${{ inputs.cache }}
      run: '"$GITHUB_ACTION_PATH/action/compare"'

    - name: Save the setup cache
      if: ${{ !cancelled() && steps.compare.outputs.has-setups && steps.cache.outputs.cache-hit != 'true' }}
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/samediff-setups
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - name: Comment
      if: ${{ !cancelled() && inputs.comment == 'true' && github.event.pull_request.number && steps.compare.outputs.artifacts }}
      shell: bash
      env:
        SAMEDIFF_TOKEN: ${{ github.token }}
        SAMEDIFF_NAME: ${{ inputs.artifact-name }}
        SAMEDIFF_PULL_REQUEST: ${{ github.event.pull_request.number }}
        SAMEDIFF_REPORT: ${{ steps.compare.outputs.artifacts }}/report.md
      run: '"$GITHUB_ACTION_PATH/action/comment"'

    - name: Attach the artifacts
      # GitHub Enterprise Server cannot take it.
      if: ${{ !cancelled() && steps.compare.outputs.artifacts && (github.server_url == 'https://github.com' || endsWith(github.server_url, '.ghe.com')) }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ steps.compare.outputs.artifacts }}
        include-hidden-files: true
