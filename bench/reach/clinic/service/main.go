// Clinic books appointments with doctors, and keeps everything in memory.
package main

import (
	"cmp"
	"log"
	"net/http"
	"os"
)

func routes(c *clinic) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, needs role, h handler) { mux.Handle(pattern, c.serve(needs, h)) }

	handle("GET /healthz", anyone, health)
	handle("GET /me", signedIn, whoAmI)
	handle("GET /treatments", anyone, c.listTreatments)

	handle("GET /doctors", anyone, c.listDoctors)
	handle("POST /doctors", staff, c.createDoctor)
	handle("GET /doctors/{slug}", anyone, c.getDoctor)
	handle("PUT /doctors/{slug}", staff, c.replaceDoctor)
	handle("DELETE /doctors/{slug}", staff, c.deleteDoctor)
	handle("GET /doctors/{slug}/slots", signedIn, c.listSlots)
	handle("GET /doctors/{slug}/absences", staff, c.listAbsences)
	handle("POST /doctors/{slug}/absences", staff, c.createAbsence)
	handle("DELETE /doctors/{slug}/absences/{id}", staff, c.deleteAbsence)

	handle("GET /patients", staff, c.listPatients)
	handle("POST /patients", staff, c.createPatient)
	handle("GET /patients/{id}", signedIn, c.getPatient)
	handle("PATCH /patients/{id}", signedIn, c.updatePatient)
	handle("DELETE /patients/{id}", staff, c.deletePatient)

	handle("GET /appointments", signedIn, c.listAppointments)
	handle("POST /appointments", signedIn, c.createAppointment)
	handle("GET /appointments/{id}", signedIn, c.getAppointment)
	handle("PATCH /appointments/{id}", signedIn, c.updateAppointment)
	handle("DELETE /appointments/{id}", signedIn, c.cancelAppointment)
	handle("POST /appointments/{id}/check-in", staff, c.checkIn)
	return mux
}

func health(*call) (any, error) {
	return map[string]bool{"ok": true}, nil
}

func main() {
	address := "127.0.0.1:" + cmp.Or(os.Getenv("PORT"), "8080")
	log.Fatal(http.ListenAndServe(address, routes(seeded())))
}
