openapi: 3.1.0
info: {title: Clinic, version: 1.4.0}
security:
  - token: []
paths:
  /healthz:
    get:
      operationId: health
      summary: Liveness
      security: []
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Health"}
        default: {$ref: "#/components/responses/Refusal"}
  /me:
    get:
      operationId: who_am_i
      summary: The signed-in account
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Account"}
        default: {$ref: "#/components/responses/Refusal"}
  /treatments:
    get:
      operationId: list_treatments
      summary: Treatments on offer
      security: []
      parameters:
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/PerPage"}
      responses:
        "200":
          description: One page
          headers:
            X-Total-Count: {$ref: "#/components/headers/Count"}
            X-Total-Pages: {$ref: "#/components/headers/Count"}
            Link: {$ref: "#/components/headers/Link"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Treatment"}}
        default: {$ref: "#/components/responses/Refusal"}
  /doctors:
    get:
      operationId: list_doctors
      summary: Doctors by slug
      security: []
      parameters:
        - {name: specialty, in: query, schema: {$ref: "#/components/schemas/Specialty"}}
        - {name: language, in: query, schema: {$ref: "#/components/schemas/Language"}}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/PerPage"}
      responses:
        "200":
          description: One page
          headers:
            X-Total-Count: {$ref: "#/components/headers/Count"}
            X-Total-Pages: {$ref: "#/components/headers/Count"}
            Link: {$ref: "#/components/headers/Link"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Doctor"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: create_doctor
      summary: Add a doctor. Staff only.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Profile"}
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Doctor"}
        default: {$ref: "#/components/responses/Refusal"}
  /doctors/{slug}:
    parameters:
      - {$ref: "#/components/parameters/Slug"}
    get:
      operationId: get_doctor
      summary: One doctor
      security: []
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Doctor"}
        default: {$ref: "#/components/responses/Refusal"}
    put:
      operationId: replace_doctor
      summary: Replace a doctor's profile. Staff only.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Profile"}
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: delete_doctor
      summary: Remove a doctor who has no appointments. Staff only.
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Refusal"}
  /doctors/{slug}/slots:
    parameters:
      - {$ref: "#/components/parameters/Slug"}
    get:
      operationId: list_slots
      summary: Free times on one day
      parameters:
        - {name: date, in: query, required: true, schema: {type: string, format: date}}
        - {name: treatment, in: query, schema: {type: string}}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Span"}}
        default: {$ref: "#/components/responses/Refusal"}
  /doctors/{slug}/absences:
    parameters:
      - {$ref: "#/components/parameters/Slug"}
    get:
      operationId: list_absences
      summary: A doctor's absences. Staff only.
      parameters:
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/PerPage"}
      responses:
        "200":
          description: One page
          headers:
            X-Total-Count: {$ref: "#/components/headers/Count"}
            X-Total-Pages: {$ref: "#/components/headers/Count"}
            Link: {$ref: "#/components/headers/Link"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Absence"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: create_absence
      summary: Record an absence. Sickness cancels appointments. Staff only.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AbsenceInput"}
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Absence"}
        default: {$ref: "#/components/responses/Refusal"}
  /doctors/{slug}/absences/{id}:
    parameters:
      - {$ref: "#/components/parameters/Slug"}
      - {$ref: "#/components/parameters/Id"}
    delete:
      operationId: delete_absence
      summary: Withdraw an absence. Staff only.
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Refusal"}
  /patients:
    get:
      operationId: list_patients
      summary: Patients by name. Staff only.
      parameters:
        - {name: name, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/PerPage"}
      responses:
        "200":
          description: One page
          headers:
            X-Total-Count: {$ref: "#/components/headers/Count"}
            X-Total-Pages: {$ref: "#/components/headers/Count"}
            Link: {$ref: "#/components/headers/Link"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Patient"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: create_patient
      summary: Register a patient. Staff only.
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/PatientInput"}
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Patient"}
        default: {$ref: "#/components/responses/Refusal"}
  /patients/{id}:
    parameters:
      - {$ref: "#/components/parameters/Id"}
    get:
      operationId: get_patient
      summary: One patient
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Patient"}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: update_patient
      summary: Change some of a patient's details
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Details"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Patient"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: delete_patient
      summary: Remove a patient who has no appointments. Staff only.
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Refusal"}
  /appointments:
    get:
      operationId: list_appointments
      summary: Appointments by time. Patients see their own.
      parameters:
        - {name: doctor, in: query, schema: {type: string}}
        - {name: patient_id, in: query, schema: {type: string, format: uuid}}
        - {name: status, in: query, schema: {$ref: "#/components/schemas/Status"}}
        - {name: from, in: query, schema: {type: string, format: date}}
        - {name: to, in: query, schema: {type: string, format: date}}
        - {name: order, in: query, schema: {type: string, enum: [asc, desc], default: asc}}
        - {$ref: "#/components/parameters/Page"}
        - {$ref: "#/components/parameters/PerPage"}
      responses:
        "200":
          description: One page
          headers:
            X-Total-Count: {$ref: "#/components/headers/Count"}
            X-Total-Pages: {$ref: "#/components/headers/Count"}
            Link: {$ref: "#/components/headers/Link"}
          content:
            application/json:
              schema: {type: array, items: {$ref: "#/components/schemas/Appointment"}}
        default: {$ref: "#/components/responses/Refusal"}
    post:
      operationId: create_appointment
      summary: Book an appointment
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Booking"}
      responses:
        "201":
          description: Created
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Appointment"}
        default: {$ref: "#/components/responses/Refusal"}
  /appointments/{id}:
    parameters:
      - {$ref: "#/components/parameters/Id"}
    get:
      operationId: get_appointment
      summary: One appointment
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Appointment"}
        default: {$ref: "#/components/responses/Refusal"}
    patch:
      operationId: update_appointment
      summary: Move or annotate an appointment
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/AppointmentChanges"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Appointment"}
        default: {$ref: "#/components/responses/Refusal"}
    delete:
      operationId: cancel_appointment
      summary: Cancel an appointment
      responses:
        "204":
          description: Done
        default: {$ref: "#/components/responses/Refusal"}
  /appointments/{id}/check-in:
    parameters:
      - {$ref: "#/components/parameters/Id"}
    post:
      operationId: check_in
      summary: Check a patient in and work out the bill. Staff only.
      requestBody:
        required: true
        content:
          application/x-www-form-urlencoded:
            schema: {$ref: "#/components/schemas/CheckIn"}
      responses:
        "200":
          description: OK
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Appointment"}
        default: {$ref: "#/components/responses/Refusal"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    Id: {name: id, in: path, required: true, schema: {type: string, format: uuid}}
    Slug: {name: slug, in: path, required: true, schema: {type: string}}
    Page: {name: page, in: query, schema: {type: integer, minimum: 1, maximum: 10000, default: 1}}
    PerPage: {name: per_page, in: query, schema: {type: integer, minimum: 1, maximum: 25, default: 5}}
  headers:
    Count: {schema: {type: integer}}
    Link: {description: The previous and next pages, schema: {type: string}}
  responses:
    Refusal:
      description: Refused
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties:
              message: {type: string}
              fields: {type: object, additionalProperties: {type: string}}
  schemas:
    Specialty: {type: string, enum: [general, dermatology, physiotherapy]}
    Language: {type: string, pattern: "^[a-z]{2}$"}
    Status: {type: string, enum: [booked, checked_in, cancelled]}
    Payment: {type: string, enum: [card, cash, invoice]}
    Start:
      type: string
      format: date-time
      description: On a quarter of an hour, on a working day, within the doctor's hours in UTC.
      examples: ["2031-03-13T13:00:00Z"]
    Health:
      type: object
      required: [ok]
      properties:
        ok: {const: true}
    Account:
      type: object
      required: [login, staff]
      properties:
        login: {type: string}
        staff: {type: boolean}
        patient_id: {type: string, format: uuid}
    Treatment:
      type: object
      required: [slug, name, specialty, minutes, fee_cents]
      properties:
        slug: {type: string}
        name: {type: string}
        specialty: {$ref: "#/components/schemas/Specialty"}
        minutes: {type: integer}
        fee_cents: {type: integer}
    Profile:
      type: object
      required: [name, specialty]
      properties:
        name: {type: string, minLength: 2, maxLength: 60}
        specialty: {$ref: "#/components/schemas/Specialty"}
        languages: {type: array, items: {$ref: "#/components/schemas/Language"}, default: [en]}
        start_hour: {type: integer, minimum: 6, maximum: 20, default: 9}
        end_hour: {type: integer, minimum: 7, maximum: 21, default: 17}
        room: {type: string, maxLength: 8}
    Doctor:
      allOf:
        - {$ref: "#/components/schemas/Profile"}
        - type: object
          required: [slug, languages, start_hour, end_hour]
          properties:
            slug: {type: string}
    Span:
      type: object
      required: [starts_at, ends_at]
      properties:
        starts_at: {type: string, format: date-time}
        ends_at: {type: string, format: date-time}
    AbsenceInput:
      type: object
      description: Both days are included. One doctor's absences may not overlap.
      required: [first_day, last_day]
      properties:
        first_day: {type: string, format: date}
        last_day: {type: string, format: date}
        kind: {type: string, enum: [holiday, training, sick], default: holiday}
    Absence:
      allOf:
        - {$ref: "#/components/schemas/AbsenceInput"}
        - type: object
          required: [id, doctor, kind]
          properties:
            id: {type: string, format: uuid}
            doctor: {type: string}
    Details:
      type: object
      properties:
        given_name: {type: string, minLength: 1, maxLength: 40}
        family_name: {type: string, minLength: 1, maxLength: 40}
        born_on: {type: string, format: date}
        email: {type: string, format: email}
        phone: {type: [string, "null"], minLength: 6, maxLength: 20}
        reminders: {type: boolean}
    PatientInput:
      allOf:
        - {$ref: "#/components/schemas/Details"}
        - required: [given_name, family_name, born_on, email]
    Patient:
      allOf:
        - {$ref: "#/components/schemas/PatientInput"}
        - type: object
          required: [id, phone, reminders]
          properties:
            id: {type: string, format: uuid}
    Booking:
      type: object
      required: [doctor, treatment, starts_at]
      additionalProperties: false
      properties:
        patient_id: {type: string, format: uuid, description: Staff must give it. Patients book for themselves.}
        doctor: {type: string, description: A doctor's slug}
        treatment: {type: string, description: The slug of a treatment in the doctor's specialty}
        starts_at: {$ref: "#/components/schemas/Start"}
        reason: {type: string, maxLength: 140}
    AppointmentChanges:
      type: object
      additionalProperties: false
      properties:
        starts_at: {$ref: "#/components/schemas/Start"}
        reason: {type: string, maxLength: 140}
        staff_note: {type: string, maxLength: 500, description: Staff only}
    CheckIn:
      type: object
      required: [payment]
      properties:
        payment: {$ref: "#/components/schemas/Payment"}
        insurer: {type: string, maxLength: 20, description: The code on the patient's card}
    Bill:
      type: object
      required: [fee_cents, covered_cents, due_cents, payment]
      properties:
        insurer: {type: string}
        fee_cents: {type: integer}
        covered_cents: {type: integer}
        due_cents: {type: integer}
        payment: {$ref: "#/components/schemas/Payment"}
    Appointment:
      allOf:
        - {$ref: "#/components/schemas/Span"}
        - type: object
          required: [id, patient_id, doctor, treatment, status, moves, reason]
          properties:
            id: {type: string, format: uuid}
            patient_id: {type: string, format: uuid}
            doctor: {type: string}
            treatment: {type: string}
            status: {$ref: "#/components/schemas/Status"}
            moves: {type: integer, maximum: 2}
            reason: {type: string}
            staff_note: {type: string, description: Staff only}
            bill: {$ref: "#/components/schemas/Bill"}
