"""Which arguments and files a task sees."""

from pathlib import Path

from mrjob.job import MRJob


class Arguments(MRJob):
    FILES = ("hooks.py#shipped.txt",)

    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("-m", "--minimum", type=int, default=1)
        self.add_passthru_arg("--mark", action="append", default=[])
        self.add_passthru_arg("--loud", action="store_true")
        self.add_passthru_arg("--range", nargs=2)
        self.add_file_arg("--stop")
        self.arg_parser.add_argument("--private", default="unset")
        self.pass_arg_through("--runner")

    def mapper_init(self):
        self.stop = set(Path(self.options.stop).read_text().split())

    def mapper(self, _, line):
        options = self.options
        if len(words := set(line.split()) - self.stop) >= options.minimum:
            seen = [options.mark, options.loud, options.range, options.private, options.runner, options.stop]
            yield len(words), [*seen, options.args, self.is_task(), Path("shipped.txt").stat().st_size]

    def reducer(self, size, values):
        yield size, [next(values), sum(1 for _ in values), Path("extra.txt").read_text()]


if __name__ == "__main__":
    Arguments.run()
