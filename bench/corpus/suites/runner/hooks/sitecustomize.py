"""Reports each test that unittest's runner, or Django's, runs. Python imports this file as it starts."""

from unittest import TestCase, TestResult

from corpus_report import report

_start, _stop = TestResult.startTest, TestResult.stopTest


def _start_test(result: TestResult, test: TestCase) -> None:
    _start(result, test)
    result.failures_before = _failures(result)
    report(test=test.id())


def _stop_test(result: TestResult, test: TestCase) -> None:
    if _failures(result) > result.failures_before:
        report(test=test.id(), outcome="failed")
    else:
        skipped = any(one is test for one, _ in result.skipped)
        report(test=test.id(), outcome="skipped" if skipped else "passed")
    _stop(result, test)


def _failures(result: TestResult) -> int:
    return len(result.failures) + len(result.errors) + len(result.expectedFailures)


TestResult.startTest, TestResult.stopTest = _start_test, _stop_test
