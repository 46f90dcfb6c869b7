from . import comparison as comparison
from . import inputs as inputs
from . import parameters as parameters
from . import runs as runs
from . import saved_parameters as saved_parameters
from . import scaffolding as scaffolding
from . import summary as summary
from . import trace_study as trace_study
from . import transcripts as transcripts

ATTEMPTS_PATH_VARIABLE: str
STAGING_DIRECTORY_VARIABLE: str
