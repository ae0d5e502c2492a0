"""mrjob.options has no public names, but editors have added `from mrjob.options import json` to people's scripts."""

import json as json
import re as re
