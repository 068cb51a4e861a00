package main

import (
	"cmp"
	"slices"
	"time"
)

const (
	booked    = "booked"
	checkedIn = "checked_in"
	cancelled = "cancelled"

	maxMoves = 2
)

type appointment struct {
	ID        string `json:"id"`
	PatientID string `json:"patient_id"`
	Doctor    string `json:"doctor"`
	Treatment string `json:"treatment"`
	span
	Status    string `json:"status"`
	Moves     int    `json:"moves"`
	Reason    string `json:"reason"`
	StaffNote string `json:"staff_note,omitempty"`
	Bill      *bill  `json:"bill,omitempty"`
}

func (a appointment) seenBy(user account) appointment {
	if !user.Staff {
		a.StaffNote = ""
	}
	return a
}

func readStart(wrong complaints, text string) time.Time {
	start := wrong.instant("starts_at", text)
	wrong.require(start.Truncate(grid).Equal(start), "starts_at", "must be on a quarter of an hour")
	return start
}

func (c *clinic) appointmentInPath(r *call) (*appointment, error) {
	a := first(c.appointments, func(a *appointment) bool { return a.ID == r.PathValue("id") })
	if a == nil || !r.user.actsFor(a.PatientID) {
		return nil, missing("appointment")
	}
	return a, nil
}

func (c *clinic) bookedInPath(r *call) (*appointment, error) {
	a, err := c.appointmentInPath(r)
	if err == nil && a.Status != booked {
		return nil, conflict("the appointment is " + a.Status)
	}
	return a, err
}

func (c *clinic) listAppointments(r *call) (any, error) {
	query, wrong := r.URL.Query(), complaints{}
	from := wrong.date("from", cmp.Or(query.Get("from"), "0001-01-01"))
	to := wrong.date("to", cmp.Or(query.Get("to"), "9999-12-31"))
	order := cmp.Or(query.Get("order"), "asc")
	wrong.oneOf("order", order, "asc", "desc")
	if query.Has("status") {
		wrong.oneOf("status", query.Get("status"), booked, checkedIn, cancelled)
	}
	if err := wrong.err(); err != nil {
		return nil, err
	}

	wanted := func(name, value string) bool { return !query.Has(name) || query.Get(name) == value }
	rows := []appointment{}
	for _, a := range overlapping(c.appointments, days(from, to)) {
		if !r.user.actsFor(a.PatientID) {
			continue
		}
		if wanted("doctor", a.Doctor) && wanted("patient_id", a.PatientID) && wanted("status", a.Status) {
			rows = append(rows, a.seenBy(r.user))
		}
	}
	slices.SortStableFunc(rows, func(a, b appointment) int { return a.StartsAt.Compare(b.StartsAt) })
	if order == "desc" {
		slices.Reverse(rows)
	}
	return paginate(r, rows)
}

func (c *clinic) createAppointment(r *call) (any, error) {
	var in struct {
		PatientID string `json:"patient_id"`
		Doctor    string `json:"doctor"`
		Treatment string `json:"treatment"`
		StartsAt  string `json:"starts_at"`
		Reason    string `json:"reason"`
	}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	patientID := cmp.Or(in.PatientID, r.user.PatientID)
	if !r.user.actsFor(patientID) {
		return nil, errForbidden
	}
	d, t, wrong := c.doctor(in.Doctor), c.treatment(in.Treatment), complaints{}
	wrong.require(c.patient(patientID) != nil, "patient_id", "is not known")
	wrong.require(d != nil, "doctor", "is not known")
	wrong.require(t != nil, "treatment", "is not known")
	wrong.require(d == nil || t == nil || t.Specialty == d.Specialty, "treatment", "is not offered by this doctor")
	wrong.length("reason", in.Reason, 0, 140)
	start := readStart(wrong, in.StartsAt)
	if err := wrong.err(); err != nil {
		return nil, err
	}
	if err := c.bothFree(d, patientID, t.from(start), nil); err != nil {
		return nil, err
	}
	a := &appointment{
		ID: newUUID(), PatientID: patientID, Doctor: d.Slug, Treatment: t.Slug,
		span: t.from(start), Status: booked, Reason: in.Reason,
	}
	c.appointments = append(c.appointments, a)
	return created{a}, nil
}

func (c *clinic) getAppointment(r *call) (any, error) {
	a, err := c.appointmentInPath(r)
	if err != nil {
		return nil, err
	}
	return a.seenBy(r.user), nil
}

func (c *clinic) move(a *appointment, start time.Time) error {
	if start.Equal(a.StartsAt) {
		return nil
	}
	if a.Moves >= maxMoves {
		return conflict("the appointment has been moved too often")
	}
	target := c.treatment(a.Treatment).from(start)
	if err := c.bothFree(c.doctor(a.Doctor), a.PatientID, target, a); err != nil {
		return err
	}
	a.span = target
	a.Moves++
	return nil
}

func (c *clinic) updateAppointment(r *call) (any, error) {
	a, err := c.bookedInPath(r)
	if err != nil {
		return nil, err
	}
	in := struct {
		StartsAt  string  `json:"starts_at"`
		Reason    string  `json:"reason"`
		StaffNote *string `json:"staff_note"`
	}{StartsAt: a.StartsAt.Format(time.RFC3339), Reason: a.Reason}
	if err := r.decode(&in); err != nil {
		return nil, err
	}
	note := a.StaffNote
	if in.StaffNote != nil {
		if !r.user.Staff {
			return nil, errForbidden
		}
		note = *in.StaffNote
	}
	wrong := complaints{}
	wrong.length("reason", in.Reason, 0, 140)
	wrong.length("staff_note", note, 0, 500)
	start := readStart(wrong, in.StartsAt)
	if err := wrong.err(); err != nil {
		return nil, err
	}
	if err := c.move(a, start); err != nil {
		return nil, err
	}
	a.Reason, a.StaffNote = in.Reason, note
	return a.seenBy(r.user), nil
}

func (c *clinic) cancelAppointment(r *call) (any, error) {
	a, err := c.bookedInPath(r)
	if err != nil {
		return nil, err
	}
	a.Status = cancelled
	return nil, nil
}
