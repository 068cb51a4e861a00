// Gives `text` to toml.
package main

import (
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/BurntSushi/toml"
)

func serve(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	fmt.Println(r.RequestURI)
	if r.RequestURI == "/end-of-replay" {
		os.Exit(0)
	}
	var document map[string]interface{}
	toml.Decode(r.URL.Query().Get("text"), &document)
	w.WriteHeader(http.StatusNoContent)
}

func main() {
	log.Fatal(http.ListenAndServe("127.0.0.1:"+os.Getenv("PORT"), http.HandlerFunc(serve)))
}
