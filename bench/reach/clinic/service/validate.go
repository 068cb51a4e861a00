package main

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// complaints holds the first thing that is wrong with each field.
type complaints map[string]string

func (c complaints) require(ok bool, field, message string) {
	if !ok && c[field] == "" {
		c[field] = message
	}
}

func (c complaints) length(field, value string, least, most int) {
	n := utf8.RuneCountInString(value)
	c.require(n >= least && n <= most, field, fmt.Sprintf("must have %d to %d characters", least, most))
}

func (c complaints) oneOf(field, value string, choices ...string) {
	c.require(slices.Contains(choices, value), field, "must be one of "+strings.Join(choices, ", "))
}

func (c complaints) date(field, value string) time.Time {
	day, err := time.Parse(time.DateOnly, value)
	c.require(err == nil, field, "must be a date")
	return day
}

func (c complaints) instant(field, value string) time.Time {
	moment, err := time.Parse(time.RFC3339, value)
	c.require(err == nil, field, "must be a date and time")
	return moment.UTC()
}

func (c complaints) err() error {
	if len(c) == 0 {
		return nil
	}
	return &refusal{status: http.StatusBadRequest, Message: "validation failed", Fields: c}
}
