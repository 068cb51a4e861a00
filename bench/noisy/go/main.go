// A warehouse on net/http alone.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", health)
	mux.HandleFunc("GET /metrics", metrics)
	mux.HandleFunc("POST /login", login)
	mux.HandleFunc("POST /logout", logout)
	mux.HandleFunc("GET /stock", listStock)
	mux.HandleFunc("GET /stock/{sku}", showStock)
	mux.HandleFunc("POST /reservations", signedIn(reserve))
	mux.HandleFunc("GET /reservations/{id}", signedIn(showReservation))
	mux.HandleFunc("GET /export.csv.gz", signedIn(exportGzip))
	mux.HandleFunc("GET /export.zip", signedIn(exportZip))
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), traced(mux)))
}
