name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # An older system than the runner's, because a program needs the glibc that it was built with or a later one.
          - {runner: ubuntu-24.04, container: "rust:bookworm", target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, container: "rust:bookworm", target: aarch64-unknown-linux-gnu}
          - {runner: macos-latest, target: x86_64-apple-darwin}
          - {runner: macos-latest, target: aarch64-apple-darwin}
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - name: Check that the tag is the version, which is how the action finds its release
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: rustup default stable && rustup update stable && rustup target add "$TARGET"
      - run: scripts/package-release "$TARGET"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/release-archives

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - run: cat ./*.sha256 >SHA256SUMS && sha256sum --check SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes ./*.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
