from hypothesis import settings

from tests.histories import Histories

TestHistories = Histories.TestCase
TestHistories.settings = settings(max_examples=40, stateful_step_count=20)
