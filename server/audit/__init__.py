"""The record of what organizers did."""
