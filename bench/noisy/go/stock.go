package main

import (
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

type item struct{ onShelf, reserved int }

var (
	stock        = map[string]*item{"bolt": {120, 0}, "hinge": {14, 0}, "nut": {300, 0}, "washer": {75, 0}}
	reservations = map[string]object{}
)

func listStock(w http.ResponseWriter, _ *http.Request) {
	var list []object
	for sku, held := range stock {
		list = append(list, object{"sku": sku, "available": held.onShelf - held.reserved})
	}
	reply(w, http.StatusOK, list)
}

func showStock(w http.ResponseWriter, r *http.Request) {
	if held := stock[r.PathValue("sku")]; held != nil {
		reply(w, http.StatusOK, object{"onShelf": held.onShelf, "reserved": held.reserved})
		return
	}
	var known []string
	for sku := range stock {
		known = append(known, sku)
	}
	refuse(w, http.StatusNotFound, "no such item; try "+strings.Join(known, ", "))
}

func reserve(w http.ResponseWriter, r *http.Request) {
	var wanted struct {
		SKU   string
		Count int
	}
	if json.NewDecoder(r.Body).Decode(&wanted) != nil || stock[wanted.SKU] == nil {
		refuse(w, http.StatusBadRequest, "name a known sku and a count")
		return
	}
	stock[wanted.SKU].reserved += wanted.Count
	id := "res_" + randomHex(6)
	reservations[id] = object{"id": id, "sku": wanted.SKU, "count": wanted.Count, "at": time.Now()}
	reply(w, http.StatusCreated, reservations[id])
}

func showReservation(w http.ResponseWriter, r *http.Request) {
	if found := reservations[r.PathValue("id")]; found != nil {
		reply(w, http.StatusOK, found)
		return
	}
	refuse(w, http.StatusNotFound, "no such reservation")
}
