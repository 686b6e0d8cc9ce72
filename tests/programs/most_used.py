"""An ordinary mrjob script of two steps: the five most used words."""

from mrjob.job import MRJob
from mrjob.step import MRStep


class Job(MRJob):
    def words(self, _, line):
        for word in line.split():
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def total(self, word, counts):
        yield None, (sum(counts), word)

    def top(self, _, pairs):
        yield from sorted(pairs)[-5:]

    def steps(self):
        return [MRStep(mapper=self.words, combiner=self.add, reducer=self.total), MRStep(reducer=self.top)]


if __name__ == "__main__":
    Job.run()
