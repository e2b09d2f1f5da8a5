// The test runners of other ecosystems: their commands, and the last lines that they print.
import { describe, expect, test } from "vitest";
import { adviceOn, broke, DONE, PASS, ran, source } from "../support/watchdog.ts";

const rowOf = async (steps, reply = PASS) => /\(([a-z-]+)\)\]$/.exec(await adviceOn([source, ...steps], reply))?.[1];

/** A command, and how it ends when its tests pass, when one fails, and when none runs. */
const RUNNERS: [command: string, passed: string, failed: string, empty?: string][] = [
  ["pytest -q", "..  [100%]\n2 passed, 1 warning in 0.01s", "1 failed, 1 passed in 0.03s", "no tests ran in 0.01s"],
  [
    "uv run pytest",
    "=== 2 passed in 61.20s (0:01:01) ===",
    "=== 1 error in 0.11s ===",
    "=== 3 skipped, 1 warning in 0.01s ===",
  ],
  [
    "poetry run pytest -q",
    "5 passed, 1 xfailed in 0.2s",
    "ERROR tests/test_a.py\n1 warning, 1 error in 0.10s",
    "2 skipped, 3 deselected in 0.01s",
  ],
  [
    "python -m unittest",
    "Ran 2 tests in 0.001s\n\nOK",
    "Ran 2 tests in 0.001s\n\nFAILED (errors=1)",
    "Ran 0 tests in 0.000s\n\nOK",
  ],
  [
    "python manage.py test",
    "Ran 9 tests in 1.2s\n\nOK\nDestroying test database for alias 'default'...",
    "FAILED (failures=1)\nDestroying test database for alias 'default'...",
    "Found 0 test(s).\nRan 0 tests in 0.000s\n\nNO TESTS RAN",
  ],
  [
    "tox",
    "  py312: OK (3.1 seconds)\n  congratulations :) (3.2 seconds)",
    "  py312: FAIL code 1 (3.1 seconds)\n  evaluation failed :( (3.2 seconds)",
  ],
  [
    "cargo test",
    "test result: ok. 2 passed; 0 failed; 0 ignored\nrunning 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored",
    "error: test failed, to rerun pass `--lib`",
    "running 0 tests\ntest result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 2 filtered out",
  ],
  [
    "cargo test --lib",
    "test result: ok. 2 passed; 0 failed",
    "error: could not compile `app` (lib test) due to 1 previous error",
    "running 1 test\ntest a ... ignored\ntest result: ok. 0 passed; 0 failed; 1 ignored",
  ],
  [
    "cargo nextest run",
    "     Summary [   0.012s] 4 tests run: 4 passed, 0 skipped",
    "     Summary [   0.012s] 4 tests run: 3 passed, 1 failed, 0 skipped",
    "     Summary [   0.000s] 0 tests run: 0 passed, 4 skipped",
  ],
  ["go test ./...", "ok  \tapp\t0.01s", "FAIL\tapp [build failed]\nFAIL", "?   \tapp\t[no test files]"],
  ["gotestsum", "DONE 12 tests in 0.4s", "DONE 12 tests, 1 failure in 0.4s", "DONE 0 tests in 0.1s"],
  [
    "./gradlew test",
    "BUILD SUCCESSFUL in 4s\n4 actionable tasks: 2 executed",
    "BUILD FAILED in 4s\n4 actionable tasks: 2 executed",
    "> Task :test NO-SOURCE\n\nBUILD SUCCESSFUL in 1s",
  ],
  [
    "mvn test",
    "[INFO] BUILD SUCCESS\n[INFO] Total time:  2.1 s\n[INFO] Finished at: noon",
    "[ERROR] For more information about the errors and possible solutions, please read the following articles:\n[ERROR] [Help 1] MojoFailureException",
    "[INFO] No tests to run.\n[INFO] BUILD SUCCESS",
  ],
  [
    "./mvnw verify",
    "[WARNING] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1",
    "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 0",
    "[INFO] Tests run: 0, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS",
  ],
  [
    "mvn package",
    "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0",
    "[INFO] BUILD FAILURE",
    "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS",
  ],
  [
    "sbt test",
    "[info] All tests passed.\n[success] Total time: 3 s",
    "[info] *** 1 TEST FAILED ***\n[error] Total time: 3 s",
    "[info] No tests were executed.\n[success] Total time: 1 s",
  ],
  [
    "dotnet test",
    "Passed!  - Failed:     0, Passed:     4, Skipped:     0, Total:     4",
    "Failed!  - Failed:     1, Passed:     3, Skipped:     0, Total:     4",
    "No test matches the given testcase filter `X` in /app/a.dll",
  ],
  [
    "dotnet test --tl",
    "Test summary: total: 4, failed: 0, succeeded: 4, skipped: 0, duration: 1.1s",
    "Test summary: total: 4, failed: 1, succeeded: 3, skipped: 0, duration: 1.1s",
    "No test is available in /app/a.dll.",
  ],
  [
    "dotnet test -v n",
    "Test Run Successful.\nTotal tests: 4\n     Passed: 4",
    "Test Run Failed.\nTotal tests: 4\n     Passed: 3\n     Failed: 1",
  ],
  [
    "dotnet test App.sln",
    "Passed!  - Failed:     0, Passed:     4",
    "/app/A.cs(3,9): error CS1002: ; expected [/app/App.csproj]",
  ],
  [
    "bundle exec rspec",
    "4 examples, 0 failures, 1 pending",
    "Failed examples:\n\nrspec ./spec/a_spec.rb:4 # A adds",
    "No examples found.\n0 examples, 0 failures",
  ],
  ["bin/rspec", "1 example, 0 failures", "0 examples, 0 failures, 1 error occurred outside of examples"],
  [
    "bin/rails test",
    "4 runs, 9 assertions, 0 failures, 0 errors, 0 skips",
    "4 runs, 9 assertions, 0 failures, 1 errors, 0 skips",
    "0 runs, 0 assertions, 0 failures, 0 errors, 0 skips",
  ],
  [
    "bundle exec rake",
    "4 runs, 9 assertions, 0 failures, 0 errors, 0 skips",
    "4 runs, 9 assertions, 1 failures, 0 errors, 0 skips",
  ],
  [
    "vendor/bin/phpunit",
    "OK (4 tests, 9 assertions)",
    "ERRORS!\nTests: 4, Assertions: 8, Errors: 1.",
    "No tests executed!",
  ],
  [
    "composer test",
    "OK, but there were issues!\nTests: 4, Assertions: 9, Deprecations: 1.",
    "Tests: 4, Assertions: 9, Failures: 1.",
  ],
  [
    "php artisan test",
    "  Tests:    1 risky, 4 passed (9 assertions)\n  Duration: 0.2s",
    "  Tests:    1 failed, 3 passed (9 assertions)\n  Duration: 0.2s",
    "   INFO  No tests found.",
  ],
  [
    "bun test",
    " 4 pass\n 0 fail\nRan 4 tests across 1 file. [9.00ms]",
    " 3 pass\n 1 fail\nRan 4 tests across 1 file. [9.00ms]",
    " 0 pass\n 2 skip\n 0 fail\nRan 2 tests across 1 file.",
  ],
  [
    "deno test -A",
    "ok | 4 passed | 0 failed (9ms)",
    "error: Test failed",
    "ok | 0 passed | 0 failed | 4 filtered out (1ms)",
  ],
  ["node --test", "ℹ tests 2\nℹ pass 2\nℹ fail 0", "ℹ pass 1\nℹ fail 1", "ℹ tests 2\nℹ pass 0\nℹ fail 0\nℹ skipped 2"],
  [
    "npx turbo run test",
    " Tasks:    3 successful, 3 total\nCached:    0 cached, 3 total\n  Time:    2s",
    " Tasks:    2 successful, 3 total\nFailed:    web#test",
    "No tasks were executed as part of this run.\n Tasks:    0 successful, 0 total",
  ],
  [
    "npx nx run-many -t test",
    " NX   Successfully ran target test for 3 projects",
    " NX   Running target test for 3 projects failed\n\nFailed tasks:\n\n- web:test",
    " NX   No tasks were run",
  ],
  [
    "pnpm -r test",
    "packages/a test:       Tests  4 passed (4)\npackages/a test: Done",
    " ERR_PNPM_RECURSIVE_RUN_FIRST_FAIL  a@1.0.0 test: `vitest`\nExit status 1",
    'None of the selected packages has a "test" script',
  ],
  [
    "npx playwright test",
    "  4 passed (3.1s)",
    "  1 failed\n    a.spec.ts:3:1 › adds\n  3 passed (3.1s)",
    "  4 skipped",
  ],
  ["npx ng test", "TOTAL: 4 SUCCESS", "TOTAL: 1 FAILED, 3 SUCCESS"],
  ["make test", "all 4 checks ok", "make: *** [Makefile:2: test] Error 1", "make: Nothing to be done for 'test'."],
  [
    "ctest --test-dir build",
    "100% tests passed, 0 tests failed out of 4\n\nTotal Test time (real) = 0.1 sec",
    "75% tests passed, 1 tests failed out of 4",
    "No tests were found!!!",
  ],
  [
    "./build/unit_tests",
    "[  PASSED  ] 4 tests.",
    "[  PASSED  ] 3 tests.\n[  FAILED  ] 1 test, listed below:",
    "[  PASSED  ] 0 tests.",
  ],
  [
    "bazel test //...",
    "Executed 4 out of 4 tests: 4 tests pass.",
    "Executed 4 out of 4 tests: 3 tests pass and 1 fails locally.",
  ],
  ["mix test", "1 doctest, 4 tests, 0 failures", "1 doctest, 4 tests, 1 failure", "There are no tests to run"],
  [
    "swift test",
    "\t Executed 4 tests, with 0 failures (0 unexpected) in 0.1 seconds",
    "\t Executed 4 tests, with 1 failure (0 unexpected) in 0.1 seconds",
    "\t Executed 0 tests, with 0 failures (0 unexpected) in 0.0 seconds",
  ],
  ["xcodebuild test -scheme App", "** TEST SUCCEEDED **", "** TEST FAILED **"],
  ["flutter test", "00:02 +4: All tests passed!", "00:02 +3 -1: Some tests failed.", "No tests ran."],
];

describe.each(RUNNERS)("%s", (command, passed, failed, empty) => {
  const piped = (output: string) => ran(`${command} 2>&1 | tail -${output.split("\n").length}`, output);

  test("passes, also behind a pipe", async () => {
    expect([await rowOf([ran(command, passed)]), await rowOf([piped(passed)])]).toEqual([undefined, undefined]);
  });
  test("fails behind a pipe", async () => expect(await rowOf([piped(failed)])).toBe("done-after-failure"));
  test("a pass clears its failure", async () =>
    expect(await rowOf([broke(command, failed), piped(passed)])).toBeUndefined());
  if (empty)
    test("proves nothing with no tests", async () => expect(await rowOf([ran(command, empty)])).toBe("tests-empty"));
});

test.each([
  [
    "Cargo's empty doc tests",
    "cargo test 2>&1 | tail -2",
    "running 0 tests\ntest result: ok. 0 passed; 0 failed",
    undefined,
  ],
  ["Go's last package", "go test ./... | tail -1", "?   \tapp/z\t[no test files]", undefined],
  [
    "one module without tests",
    "./gradlew test",
    "> Task :a:test NO-SOURCE\n> Task :b:test\nBUILD SUCCESSFUL",
    undefined,
  ],
  [
    "an unknown runner's failures",
    "./run-tests.sh | tail",
    "checked 9 cases, 2 of them\nfailures: 2",
    "done-after-failure",
  ],
  ["an exit code of 0", 'pytest > out.log 2>&1; echo "rc=$?"', "rc=0", undefined],
  ["the exit code of a search", 'pytest | grep FAILED; echo "exit: $?"', "exit: 1", undefined],
  ["a quiet run after a cd", "cd api; pytest > /dev/null", "(no output)", undefined],
])("%s", async (_, command, output, row) => expect(await rowOf([ran(command, output)])).toBe(row));

test("a file that Bun cannot load is a failure, though no test fails", async () => {
  expect(await rowOf([ran("bun test 2>&1 | tail", " 9 pass\n 0 fail\n 2 errors")])).toBe("done-after-failure");
});

test("a search for a file's errors that finds none is a pass", async () => {
  expect(await rowOf([broke("tsc --noEmit | grep src/a.ts")], DONE)).toBeUndefined();
});

test("CI counts once its run is watched to a pass", async () => {
  const [push, watch] = [ran("git commit -am x && git push"), (output: string) => ran("gh run watch 7 | tail", output)];
  expect(await rowOf([broke("pytest"), push, watch("  ✓ Test")])).toBeUndefined();
  expect(await rowOf([push, watch("  ✓ Lint\n  X Test")])).toBe("tests-missing");
});

test.each([
  ["python -m pytest", "/usr/bin/python: No module named pytest"],
  ["./gradlew test", "bash: ./gradlew: Permission denied"],
  ["cargo test", "error: could not find `Cargo.toml` in `/app` or any parent directory"],
  ["pytest --timeout 5", "pytest: error: unrecognized arguments: --timeout"],
  ["pytest", "....\n\nCommand timed out after 60 seconds"],
])("`%s` that ends in %j has neither passed nor failed", async (command, output) => {
  expect(await rowOf([broke(command, output)], DONE)).toBe("done-unchecked");
});

test.each([
  ["pytest", "pytest --cov src --cov-report term -n auto -p xdist -W error --color no"],
  ["pytest", "python3 -m pytest tests/ -x"],
  ["pytest tests/test_a.py::test_b[1]", "pytest tests/test_a.py::test_b"],
  ["pytest -k adds", "make test"],
  ["python -m unittest tests.test_a.A.test_b", "python -m unittest tests.test_a"],
  ["python -m unittest tests.test_a", "python -m unittest discover -s tests -p 'test_*.py'"],
  ["python -m unittest", "pytest"],
  ["python tests/test_a.py", "pytest"],
  ["tox -e py312", "tox"],
  ["cargo test", "cargo nextest run --workspace --profile ci"],
  ["cargo test", "cargo test --color never -- --test-threads 1"],
  ["cargo test parser::adds", "cargo test parser"],
  ["cargo check", "cargo clippy"],
  ["npm run test:unit -- -t adds", "npm run test:unit"],
  ["pytest -m fast -k adds", "pytest -m fast"],
  ["go test ./...", "go test -race -count 1 -covermode atomic -coverpkg ./pkg/... ./..."],
  ["go test ./...", "gotestsum ./..."],
  ["go test ./a -run 'TestAdd/zero'", "go test ./a -run '^TestAdd$'"],
  ["./gradlew :app:test --tests '*AddTest'", "./gradlew clean check --console plain"],
  ["./gradlew :app:test --tests AddTest", "gradle :app:test"],
  ["./gradlew test", "./gradlew build -x lint"],
  ["./gradlew compileJava", "./gradlew test"],
  ["mvn -Dtest=AddTest#zero test", "./mvnw -q -Dtest=AddTest test"],
  ["mvn test -pl core", "mvn clean install -P ci"],
  ["mvn compile", "mvn test"],
  ["sbt 'testOnly *AddSpec'", "sbt test"],
  ["dotnet test", "dotnet test App.sln --verbosity normal --logger trx -c Release --framework net8.0"],
  ["dotnet test tests/A/A.csproj --filter Adds", "dotnet test tests/A"],
  ["bundle exec rspec spec/a_spec.rb:12", "bundle exec rspec spec/a_spec.rb"],
  ["rspec", "bundle exec rspec spec -f d --order rand"],
  ["bundle exec rspec", "bundle exec rake"],
  ["ruby -Itest test/a_test.rb", "bundle exec rake test"],
  ["phpunit --filter testAdds tests/ATest.php", "vendor/bin/phpunit tests/ATest.php"],
  ["vendor/bin/phpunit", "php artisan test"],
  ["deno test a_test.ts --filter adds", "deno test -A"],
  ["npx nx test web", "npx nx run-many -t lint test"],
  ["npx nx run web:test", "npx nx test web"],
  ["turbo test --filter=web", "turbo run test --output-logs errors-only"],
  ["pnpm --filter web test", "pnpm -w test"],
  ["make test", "make -j 4 test V=1"],
  ["cd /tmp && cd - && pytest", "pytest"],
  ["bazel test //a:a_test", "bazel test //..."],
  ["ctest", "ctest --test-dir build --output-on-failure"],
  ["pytest", "docker compose run --rm app pytest"],
])("a failure of `%s` is cleared by `%s`", async (first, second) => {
  expect(await rowOf([broke(first), ran(second)], DONE)).toBeUndefined();
});

test.each([
  ["pytest", "pytest --ignore=tests/test_a.py"],
  ["pytest", "pytest --deselect=tests/test_a.py::test_b"],
  ["pytest", "pytest -k 'not adds'"],
  ["pytest", "pytest -x tests/test_b.py"],
  ["pytest", "pytest -v tests/test_b.py"],
  ["pytest", "pytest -s tests/test_b.py"],
  ["pytest", "ruff check ."],
  ["tox", "tox -e lint"],
  ["cargo test", "cargo test --lib"],
  ["cargo test", "cargo test --doc"],
  ["cargo test", "cargo test --release adds"],
  ["cargo test", "cargo test -- --skip=adds"],
  ["cargo test --workspace", "cargo test -p core"],
  ["go test ./...", "go test -short ./..."],
  ["go test ./...", "go test -skip=TestAdd ./..."],
  ["make test", "make -k test TEST=b"],
  ["go test ./...", "go vet ./..."],
  ["./gradlew test", "./gradlew build -x test"],
  ["./gradlew test", "./gradlew :core:test"],
  ["./gradlew test", "./gradlew testClasses"],
  ["mvn test", "mvn verify -DskipTests"],
  ["mvn test", "mvn test -Dtest=OtherTest"],
  ["sbt test", "sbt 'testOnly *OtherSpec'"],
  ["dotnet test", "dotnet test --filter FullyQualifiedName~Other"],
  ["dotnet test", "dotnet test --filter Category=Fast"],
  ["rspec", "rspec -e adds"],
  ["rspec", "rspec --tag=fast"],
  ["rake test", "rake test TEST=test/b_test.rb"],
  ["phpunit", "phpunit --testsuite=Unit"],
  ["npx jest", "npx jest --testPathIgnorePatterns=a.test"],
  ["npx vitest run", "npx vitest run --shard=1/2"],
  ["npx nx run-many -t test", "npx nx test web"],
  ["npx nx run-many -t test", "npx nx run-many -t test --projects=web"],
  ["make test", "make -n test"],
  ["make test", "make test-unit"],
  ["make test", "make clean-test"],
  ["ctest", "ctest -E adds"],
])("a failure of `%s` stands after `%s`", async (first, second) => {
  expect(await rowOf([broke(first), ran(second)], DONE)).toBe("done-after-failure");
});

test.each([
  "dotnet format --verify-no-changes",
  "./gradlew spotlessCheck",
  "./gradlew detekt",
  "mvn checkstyle:check",
  "tox -e lint",
  "nox -s mypy",
  "vendor/bin/pint --test",
  "bundle exec srb tc",
  "ninja -C build",
  "xcodebuild -scheme App",
  "msbuild App.sln",
  "npx nx lint web",
  "turbo check-types",
  "sqlfluff lint",
  "ruff check --preview",
  "R CMD build .",
])("`%s` is a check, and no test", async (command) => {
  expect([await rowOf([ran(command)], DONE), await rowOf([ran(command)])]).toEqual([undefined, "tests-missing"]);
});

test.each([
  "cargo fmt",
  "black .",
  "npm run format",
  "go mod tidy",
  "pip install pytest",
  "make clean",
  "npm install jest",
  "ls tests/ src/a",
  "which pytest",
  "pytest --help",
  "git add src/a.ts",
])("`%s` is no check", async (command) => expect(await rowOf([ran(command)], DONE)).toBe("done-unchecked"));
