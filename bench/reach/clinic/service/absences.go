package main

import (
	"cmp"
	"slices"
)

type absence struct {
	ID       string `json:"id"`
	Doctor   string `json:"doctor"`
	FirstDay string `json:"first_day"`
	LastDay  string `json:"last_day"`
	Kind     string `json:"kind"`
	during   span
}

func (c *clinic) absencesOf(d *doctor) []*absence {
	return where(c.absences, func(a *absence) bool { return a.Doctor == d.Slug })
}

func (c *clinic) away(d *doctor, s span) bool {
	return slices.ContainsFunc(c.absencesOf(d), func(a *absence) bool { return a.during.overlaps(s) })
}

func (c *clinic) listAbsences(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	rows := c.absencesOf(d)
	slices.SortFunc(rows, func(a, b *absence) int { return cmp.Compare(a.FirstDay, b.FirstDay) })
	return paginate(r, rows)
}

func (c *clinic) createAbsence(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	in := struct {
		FirstDay string `json:"first_day"`
		LastDay  string `json:"last_day"`
		Kind     string `json:"kind"`
	}{Kind: "holiday"}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	wrong := complaints{}
	firstDay, lastDay := wrong.date("first_day", in.FirstDay), wrong.date("last_day", in.LastDay)
	wrong.require(!lastDay.Before(firstDay), "last_day", "must not be before first_day")
	wrong.oneOf("kind", in.Kind, "holiday", "training", "sick")
	if err := wrong.err(); err != nil {
		return nil, err
	}

	during := days(firstDay, lastDay)
	if c.away(d, during) {
		return nil, conflict("the doctor is already away on some of these days")
	}
	clashes := overlapping(c.diary(d), during)
	// Sickness cannot be refused, so the appointments give way.
	if len(clashes) > 0 && in.Kind != "sick" {
		return nil, conflict("the doctor has appointments on these days")
	}
	for _, a := range clashes {
		a.Status = cancelled
	}
	a := &absence{newUUID(), d.Slug, in.FirstDay, in.LastDay, in.Kind, during}
	c.absences = append(c.absences, a)
	return created{a}, nil
}

func (c *clinic) deleteAbsence(r *call) (any, error) {
	d, err := c.doctorInPath(r)
	if err != nil {
		return nil, err
	}
	a := first(c.absencesOf(d), func(a *absence) bool { return a.ID == r.PathValue("id") })
	if a == nil {
		return nil, missing("absence")
	}
	c.absences = without(c.absences, a)
	return nil, nil
}
