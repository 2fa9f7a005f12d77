# A GitHub Actions workflow: save it as .github/workflows/agreement.yml, in a repository that has this
# folder's Makefile, studies/ and expected/ at its root, and a requirements.txt with the line
# `kappa-cli @ git+URL@COMMIT`. kappa is on no index, so its name alone will not do.
name: agreement
on: [push, pull_request]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
          cache: pip
      - run: pip install -r requirements.txt
      - name: Keep the Stan toolchain and the compiled programs
        uses: actions/cache@v4
        with:
          path: ~/.cache/kappa
          key: kappa-${{ runner.os }}-${{ hashFiles('requirements.txt') }}
      - run: kappa setup
      - name: Fit every study, and kappa check it against expected/
        run: make -j "$(nproc)" --keep-going --output-sync check
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: runs
          path: runs
