import json

from scoring.fairness.census.rebuild import area_table, surname_table


def test_a_surname_stays_as_written_and_a_suppressed_percentage_becomes_blank(tmp_path):
    source = tmp_path / "Names_2010Census.csv"
    source.write_text(
        "name,rank,count,prop100k,cum_prop100k,pctwhite,pctblack,pctapi,pctaian,pct2prace,pcthispanic\n"
        "NULL,1,200,0.07,0.07,80,10,(S),(S),3,5\n"
    )
    assert surname_table(source).to_csv().splitlines() == [
        "name,count,white,black,asian,native,multiple,hispanic",
        "NULL,200,80,10,,,3,5",
    ]


def test_adults_of_some_other_race_are_shared_among_the_groups_that_are_not_hispanic(tmp_path):
    areas = {
        # 100 adults have a listed race, and 100 more have only some other race, so each group doubles.
        "00002": {2: 7, 3: 200, 5: 50, 17: 10, 6: 20, 7: 2, 8: 8, 9: 1, 25: 1, 10: 100, 11: 19, 13: 8},
        "00001": {3: 10, 10: 10},
        "00003": {},
    }
    lines = range(1, 74)
    rows = [[*(str(counts.get(line, 0)) for line in lines), zcta] for zcta, counts in areas.items()]
    source = tmp_path / "p11.json"
    source.write_text(
        json.dumps([[*(f"P11_{line:03}N" for line in lines), "zip code tabulation area"], *rows])
    )
    assert area_table(source).to_csv().splitlines() == [
        "zcta,white,black,hispanic,asian,native,multiple",
        "00001,2,2,0,2,2,2",
        "00002,120,40,7,20,4,16",
    ]
