from lobsite.models import deploy
from lobsite.models.operations import Heartbeat
from lobsite.models.team import Activity, Member, Role
from lobsite.models.token import Scope, Token
from lobsite.models.user import User

__all__ = ["Activity", "Heartbeat", "Member", "Role", "Scope", "Token", "User", "deploy"]
