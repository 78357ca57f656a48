from mlrules.learners import training as module


def test_each_learner_is_charged_once_for_every_part_that_it_uses(planted, monkeypatch):
    clock = [0]
    monkeypatch.setattr(module, "perf_counter", lambda: clock[0])
    training = module.Training.of(planted.table, planted.Y, planted.label_names)

    def part(key, seconds, *inner):
        def make():
            clock[0] += seconds
            return [use() for use in inner]

        return lambda: training.shared(key, make)

    encoding = part("encoding", 1)
    base, stacked = part("base", 10, encoding), part("stacked", 100, encoding)
    assert training.timed(base)[1] == 11
    assert training.timed(lambda: (base(), stacked()))[1] == 111
    assert training.timed(lambda: (base(), stacked()))[1] == 111
    assert clock[0] == 111
