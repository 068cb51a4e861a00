package main

import "time"

const (
	pietID = "7d77da41-fb9a-47d3-8917-0a25f52b60fe"
	inesID = "ef7b3e6c-6e68-42f8-9da8-9966c54b3510"
	theoID = "23c48a83-4065-4bbf-a1ed-c66176761902"
	ruthID = "3f972fd5-a2e9-443d-ac1b-e0e3d7146636"
)

// The dates are fixed and no rule reads the clock, so the replies are the same on any day.
func march(day, hour, minute int) time.Time {
	return time.Date(2031, time.March, day, hour, minute, 0, 0, time.UTC)
}

func seeded() *clinic {
	phone := func(number string) *string { return &number }
	c := &clinic{
		treatments: []*treatment{
			{"consultation", "Consultation", "general", 15, 3800},
			{"annual-check", "Annual check", "general", 45, 9500},
			{"skin-screening", "Skin screening", "dermatology", 30, 7250},
			{"manual-therapy", "Manual therapy", "physiotherapy", 60, 6400},
		},
		doctors: []*doctor{
			{"lena-hartmann", profile{"Lena Hartmann", "general", []string{"de", "en"}, 8, 16, "1.04"}},
			{"amir-rahimi", profile{"Amir Rahimi", "general", []string{"en", "fa"}, 9, 17, "1.06"}},
			{"chloe-marchand", profile{"Chloe Marchand", "dermatology", []string{"fr", "en"}, 10, 15, "2.01"}},
			{"joost-bakker", profile{"Joost Bakker", "physiotherapy", []string{"nl", "de"}, 12, 20, ""}},
		},
		absences: []*absence{
			{"afd11ff3-b7b7-4330-864f-88ab30214e8d", "amir-rahimi", "2031-03-17", "2031-03-21", "holiday", days(march(17, 0, 0), march(21, 0, 0))},
			{"9de9ebaf-e289-4185-8d43-5f1cca9f6d4b", "amir-rahimi", "2031-03-10", "2031-03-11", "training", days(march(10, 0, 0), march(11, 0, 0))},
			{"0e8d7b30-9179-4382-8ff6-df87862e7c18", "chloe-marchand", "2031-03-06", "2031-03-07", "holiday", days(march(6, 0, 0), march(7, 0, 0))},
		},
		patients: []*patient{
			{pietID, details{"Piet", "Jansen", "1984-06-12", "piet@example.org", phone("+31 10 555 0142"), true}},
			{theoID, details{"Theo", "Duarte", "2019-09-30", "theo@example.org", nil, false}},
			{inesID, details{"Ines", "Duarte", "1988-02-29", "ines@example.org", phone("+351 21 555 0177"), true}},
			{ruthID, details{"Ruth", "Adeyemi", "1951-11-03", "ruth@example.org", phone("+44 20 7946 0018"), true}},
			{"1384af65-31ab-44fc-ae8c-27445f057001", details{"Kenji", "Mori", "1996-01-21", "kenji@example.org", nil, true}},
			{"7030b96a-d03b-4a85-891a-10592d06966c", details{"Olga", "Wren", "1973-08-08", "olga@example.org", nil, false}},
		},
	}
	c.seedAppointments()
	return c
}

func (c *clinic) seedAppointments() {
	book := func(id, patientID, doctor, treatment string, start time.Time, reason string) *appointment {
		a := &appointment{
			ID: id, PatientID: patientID, Doctor: doctor, Treatment: treatment,
			span: c.treatment(treatment).from(start), Status: booked, Reason: reason,
		}
		c.appointments = append(c.appointments, a)
		return a
	}
	noted := book("82303cb3-0ebc-4ecf-8d16-501b017a7d23", pietID, "amir-rahimi", "annual-check", march(3, 10, 0), "Yearly visit")
	noted.StaffNote = "Missed the last two visits."
	arrived := book("33e251aa-df2b-41e9-8195-ee997e09531d", ruthID, "lena-hartmann", "consultation", march(3, 8, 30), "Dizzy spells")
	arrived.Status, arrived.Bill = checkedIn, c.billFor(arrived, "NORDCARE", "card")
	book("4cb91241-fe11-4dac-948a-e8d26092c736", theoID, "amir-rahimi", "consultation", march(4, 9, 0), "Earache")
	book("661054df-4fa3-494e-b465-229e31600fce", inesID, "chloe-marchand", "skin-screening", march(4, 11, 30), "")
	book("e0aee261-7324-4c04-a5c1-da97fbb50d6f", pietID, "joost-bakker", "manual-therapy", march(5, 18, 0), "Stiff shoulder")
	book("268338dd-e8b1-4830-8869-4e26d4167d0f", inesID, "lena-hartmann", "consultation", march(6, 14, 0), "").Status = cancelled
	book("fb13b16e-9be1-49bd-8879-08ed1c2439bd", ruthID, "lena-hartmann", "annual-check", march(12, 9, 15), "")
}
