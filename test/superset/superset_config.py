"""Settings of the throw-away Superset that scripts/superset starts."""

import os

SQLALCHEMY_DATABASE_URI = f"sqlite:///{os.environ['SUPERSET_HOME']}/superset.db"
RATELIMIT_ENABLED = False

# The policy also forbids the telemetry pixel that Superset's pages would load.
TALISMAN_ENABLED = True
TALISMAN_CONFIG = {
    "force_https": False,
    "session_cookie_secure": False,
    "content_security_policy": {
        "default-src": ["'self'", "'unsafe-inline'", "'unsafe-eval'", "data:", "blob:"]
    },
}
