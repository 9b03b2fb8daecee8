package steps

import "testing"

func TestWhichOutputsACommandNames(t *testing.T) {
	for text, want := range map[string]bool{
		`migrate "$TF_OUTPUT_db_url"`: true, `migrate ${TF_OUTPUT_data__db_url}`: true,
		`migrate $TF_OUTPUT_db_url_old`: false, `migrate $TF_OUTPUT_old_db_url`: false, `migrate db_url`: false,
	} {
		if got := namesOutput(text, "db-url"); got != want {
			t.Errorf("%s: %v", text, got)
		}
	}
}
