import re

import pytest

from bench.apps import APPS, OWN_PROTOCOL_APPS
from bench.corpus import recordings
from bench.corpus.scrub import each_text

RECORDED = APPS + OWN_PROTOCOL_APPS


def test_the_phantom_rate_rests_on_forty_no_write_cases_or_more():
    assert sum(case.truth == "no-write" for app in RECORDED for case in recordings.read_cases(app)) >= 40


@pytest.mark.parametrize("app", RECORDED)
def test_a_recording_names_no_folder_of_an_install(app):
    texts = []
    each_text(recordings.read_lines(app), lambda key, text: texts.append(text) or text)
    assert re.findall(r"\.cache\W+apps|truefact-bench-apps", "\n".join(texts)) == []
