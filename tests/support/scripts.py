"""Job files in Python."""

import textwrap


def script(site, source, name="job.py"):
    """Makes `source` the site's job file, after `import mapreduce as mr` on its first line."""
    site.file = site.write(name, "import mapreduce as mr" + textwrap.dedent(source))
    return site
