package workspaces

// RememberIn drafts an amendment and makes it.
func (h *Home) RememberIn(name, text, replaces string, by Change) error {
	a, err := h.DraftAmendment(name, text, replaces)
	if err != nil {
		return err
	}
	return h.Amend(a, by)
}

// Remember is RememberIn for the shared USER.md.
func (h *Home) Remember(text, replaces string, by Change) error {
	return h.RememberIn(SharedMemory, text, replaces, by)
}
