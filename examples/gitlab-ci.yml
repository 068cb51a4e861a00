# A job for .gitlab-ci.yml. Set the CI/CD variable SAMEDIFF_RELEASE_URL to the folder that holds a
# release's archives and SHA256SUMS.
samediff:
  # Any image with glibc 2.36 or later, git, curl, and what your service needs.
  image: python:3.12-bookworm
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  script:
    - tools=$(mktemp -d) archive="samediff-$(uname -m)-unknown-linux-gnu.tar.gz"
    - curl -fsSL --output-dir "$tools" --remote-name-all "$SAMEDIFF_RELEASE_URL/$archive" "$SAMEDIFF_RELEASE_URL/SHA256SUMS"
    - (cd "$tools" && sha256sum --check --ignore-missing SHA256SUMS && tar -xzf "$archive")
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA} code=0
    - '"$tools/samediff" differential --base "$base" --head HEAD --format junit --output samediff.xml || code=$?'
    - cp -R .codedecay/local/differential/*/ samediff-report && cat samediff-report/report.md
    - exit "$code"
  artifacts:
    when: always
    # Links the report from the merge request.
    expose_as: samediff report
    paths: [samediff-report/]
    reports:
      junit: samediff.xml
