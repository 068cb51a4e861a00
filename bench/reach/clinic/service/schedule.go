package main

import "time"

const grid = 15 * time.Minute

// A span holds its start but not its end.
type span struct {
	StartsAt time.Time `json:"starts_at"`
	EndsAt   time.Time `json:"ends_at"`
}

func days(firstDay, lastDay time.Time) span {
	return span{firstDay, lastDay.AddDate(0, 0, 1)}
}

func (s span) overlaps(other span) bool {
	return s.StartsAt.Before(other.EndsAt) && other.StartsAt.Before(s.EndsAt)
}

func overlapping(rows []*appointment, s span) []*appointment {
	return where(rows, func(a *appointment) bool { return a.overlaps(s) })
}

var closedOn = map[string]bool{"01-01": true, "05-01": true, "12-25": true, "12-26": true}

func isOpen(day time.Time) bool {
	weekend := day.Weekday() == time.Saturday || day.Weekday() == time.Sunday
	return !weekend && !closedOn[day.Format("01-02")]
}

func (d *doctor) shift(day time.Time) span {
	at := func(hour int) time.Time {
		return time.Date(day.Year(), day.Month(), day.Day(), hour, 0, 0, 0, time.UTC)
	}
	return span{at(d.StartHour), at(d.EndHour)}
}

// diary gives the appointments that take up a doctor's time.
func (c *clinic) diary(d *doctor) []*appointment {
	return where(c.appointments, func(a *appointment) bool { return a.Doctor == d.Slug && a.Status != cancelled })
}

func (c *clinic) visits(patientID string) []*appointment {
	return where(c.appointments, func(a *appointment) bool { return a.PatientID == patientID && a.Status != cancelled })
}

// doctorFree leaves out the appointment that is being moved, since it cannot clash with itself.
func (c *clinic) doctorFree(d *doctor, s span, moving *appointment) error {
	shift := d.shift(s.StartsAt)
	switch {
	case !isOpen(s.StartsAt):
		return conflict("the clinic is closed on that day")
	case s.StartsAt.Before(shift.StartsAt) || s.EndsAt.After(shift.EndsAt):
		return conflict("that is outside the doctor's hours")
	case c.away(d, s):
		return conflict("the doctor is away")
	case len(overlapping(without(c.diary(d), moving), s)) > 0:
		return conflict("the doctor is booked at that time")
	}
	return nil
}

func (c *clinic) bothFree(d *doctor, patientID string, s span, moving *appointment) error {
	if err := c.doctorFree(d, s, moving); err != nil {
		return err
	}
	if len(overlapping(without(c.visits(patientID), moving), s)) > 0 {
		return conflict("the patient is booked at that time")
	}
	return nil
}

func (c *clinic) listSlots(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	query, wrong := r.URL.Query(), complaints{}
	day := wrong.date("date", query.Get("date"))
	t := first(c.treatments, func(t *treatment) bool { return t.Specialty == d.Specialty })
	if query.Has("treatment") {
		t = c.treatment(query.Get("treatment"))
	}
	wrong.require(t != nil && t.Specialty == d.Specialty, "treatment", "is not offered by this doctor")
	if err := wrong.err(); err != nil {
		return nil, err
	}
	slots, shift := []span{}, d.shift(day)
	for start := shift.StartsAt; start.Before(shift.EndsAt); start = start.Add(grid) {
		if slot := t.from(start); c.doctorFree(d, slot, nil) == nil {
			slots = append(slots, slot)
		}
	}
	return slots, nil
}
