"""Policies that split traffic, route by segment and escalate, within a margin of a baseline config."""
