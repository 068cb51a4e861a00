name: samediff comment
description: Keep the report of an earlier job in one comment on the pull request. It runs none of the pull request's code.

inputs:
  artifact-name:
    description: The `artifact-name` of the samediff step.
    default: samediff

runs:
  using: composite
  steps:
    - name: Fetch the report
      uses: actions/download-artifact@v7
      with:
        name: ${{ inputs.artifact-name }}
        path: ${{ runner.temp }}/samediff-report

    - name: Comment
      if: ${{ github.event.pull_request.number }}
      shell: bash
      env:
        SAMEDIFF_TOKEN: ${{ github.token }}
        SAMEDIFF_NAME: ${{ inputs.artifact-name }}
        SAMEDIFF_PULL_REQUEST: ${{ github.event.pull_request.number }}
        SAMEDIFF_REPORT: ${{ runner.temp }}/samediff-report/report.md
      run: '"$GITHUB_ACTION_PATH/../action/comment"'
