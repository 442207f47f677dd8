from tests.crashes import crash_and_compare


def test_killed_at_random_moments_while_a_clumsy_writer_works(service):
    assert crash_and_compare(service, kills=8, seed=1) > 5
