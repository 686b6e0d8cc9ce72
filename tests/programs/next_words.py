"""An ordinary mrjob script that needs its values sorted: the words that follow each word."""

import itertools

from mrjob.job import MRJob


class Job(MRJob):
    SORT_VALUES = True

    def mapper(self, _, line):
        yield from itertools.pairwise(line.split())

    def reducer(self, word, followers):
        yield word, [[follower, len(list(times))] for follower, times in itertools.groupby(followers)]


if __name__ == "__main__":
    Job.run()
