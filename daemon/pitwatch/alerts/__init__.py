"""What is worth telling the operator (pure rules), and getting it to them."""

from pitwatch.alerts.board import AlertBoard
from pitwatch.alerts.courier import Courier
from pitwatch.alerts.destinations import destinations_of
from pitwatch.alerts.rules import BurstFacts, Kind, burst_alerts

__all__ = ["AlertBoard", "BurstFacts", "Courier", "Kind", "burst_alerts", "destinations_of"]
