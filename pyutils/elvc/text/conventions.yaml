# The fields are documented in conventions.py. Japanese is in japanese.py.
en:
  decimal_mark: .
  point: point|dot
  minus: minus|negative
  conjunction: and
  range_word: to|through
  digits: {"0": zero|oh|o|nought}
  variants:
    ' and (?!.* and )': ' '
    ' and (?=.*(?:thousand|illion))': ' '
    '^one (?=hundred|thousand|[mb]illion|trillion)': 'a |'
    '^zero$': oh|nought|nil
    '\b(\w+) \1 \1\b': 'triple \1'
    '\b(\w+) \1\b': 'double \1'
  ordinal_suffix: st|nd|rd|th
  ordinal_context: '\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*\.? #|# (jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)'
  contextual_ordinals: '{n}|the {n}|{n} of|the {n} of'
  year_context: '#'
  years: '{high} {low}|{high} hundred and {low}|{high} hundred {low}'
  scales: {thousand: 3, million: 6, billion: 9, trillion: 12}
  scale_abbreviations: {k: thousand, m: million, bn: billion}
  halves: '{n} and a half'
  named_decimals: {'0.5': a half|half|one half}
  fractions: '{n} {ordinal}|{n} over {cardinal}|{n} out of {cardinal}|{n} slash {cardinal}'
  denominators: {2: half|halves, 4: quarters|quarter}
  denominator_variants: {'$': s}
  unit_numerator: 'a|an|'
  time_separator: ':|\.(?=\d\d ?[ap]\.?m\b)'
  times: '{hour} {minute}|{minutes} past {hour}|{minutes} minutes past {hour}|{minutes} after {hour}|{rest} to {next}|{rest} minutes to {next}'
  times_by_minute:
    0: "{hour} o'clock|{hour}|{hour} hundred|{hour} hundred hours"
    15: quarter past {hour}|a quarter past {hour}|quarter after {hour}|a quarter after {hour}
    30: half past {hour}
    45: quarter to {next}|a quarter to {next}
  units:
    '%': percent
    ‰: per mille
    °: degrees|degree
    °C: degrees Celsius|degree Celsius|degrees centigrade|degrees C|degrees
    °F: degrees Fahrenheit|degree Fahrenheit|degrees F|degrees
    ¢: cents|cent
    km: kilometers|kilometer|kilometres|kilometre
    cm: centimeters|centimeter|centimetres|centimetre
    mm: millimeters|millimeter|millimetres|millimetre
    kg: kilograms|kilogram|kilos|kilo
    mg: milligrams|milligram
    ml: milliliters|milliliter|millilitres|millilitre
    lb: pounds|pound
    lbs: pounds|pound
    oz: ounces|ounce
    ft: feet|foot
    mph: miles per hour|mile per hour|miles an hour
  currencies: {$: dollars|dollar, £: pounds|pound, €: euros|euro, ¥: yen|yen|yuan, ₹: rupees|rupee}
  cents: cents|cent|pence|penny|p
  abbreviations:
    mr: mister
    mrs: missus|missis|misses
    ms: miz|miss
    dr: doctor|drive
    prof: professor
    st: saint|street
    mt: mount
    ave: avenue
    rd: road
    blvd: boulevard
    jr: junior
    sr: senior
    capt: captain
    sgt: sergeant
    lt: lieutenant
    'gen(?=\.)': general
    'rev(?=\.)': reverend
    gov: governor
    dept: department
    ltd: limited
    inc: incorporated
    'co(?=\.)': company
    vs: versus
    etc: et cetera
    approx: approximately
    'e\.g': for example
    'i\.e': that is
    ok: okay
    'no(?=\. ?\d)': number
    jan(?=\.? \d): january
    feb: february
    mar(?=\.? \d): march
    apr: april
    aug: august
    sept?: september
    oct: october
    nov: november
    dec: december
  spellings: {'#(?=\d)': '#|number ', '\+': '+| plus ', '=': '=| equals ', '@': '@| at ', '\.(?=(?:com|org|net|edu)\b)': '.| dot '}
zh:
  word_separator: ''
  decimal_mark: .
  point: 点
  minus: 负|零下|减
  conjunction: 和|与|又
  range_word: 到|至|比
  digits: {"1": 一|幺}
  variants:
    '(?<=百[^零])十$|(?<=千[^零])百$|(?<=万[^零])千$': ''
    '(?<=[百零])一十': 十
    '^十': 一十
    '^一百$': 百
    '^二$|(?<!十)二(?=[百千万亿])': 两
  year_context: '# ?年'
  scales: {千: 3, 万: 4, 亿: 8, 万亿: 12}
  fractions: '{cardinal}分之{n}'
  time_suffix: 分
  times: '{hour}点{minute}分|{hour}点{minute}|{hour}点{minutes}分|{hour}时{minute}分|差{rest}分{next}点'
  times_by_minute: {0: '{hour}点|{hour}点整|{hour}点钟|{hour}时', 15: '{hour}点一刻', 30: '{hour}点半', 45: '{hour}点三刻'}
  units: {'%': 百分之, ‰: 千分之, °: 度, °C: 摄氏度|度, km: 公里|千米, cm: 厘米|公分, mm: 毫米, kg: 公斤|千克, ml: 毫升}
  prefix_units: '%|‰'
  currencies: {¥: 元|块|块钱|日元, $: 美元|元|块|美金, €: 欧元, £: 英镑}
  prices: '{decimal}{unit}|{n}{unit}{tenths}角{hundredths}分|{n}{unit}{tenths}毛{hundredths}分|{n}{unit}{tenths}毛{hundredths}|{n}{unit}{pair}分|{n}{unit}{pair}'
  round_prices: '{n}{unit}{tenths}角|{n}{unit}{tenths}'
  small_prices: '{tenths}毛{hundredths}|{tenths}角{hundredths}|{count}分|{count}美分'
  spellings: {'(?<![十第])两': 两|二, '\+': +|加|正, '=': =|等于}
de:
  point: Komma|Punkt
  minus: minus
  conjunction: und
  range_word: bis|zu
  digits: {"2": zwei|zwo}
  variants:
    'eins$': ein|eine|einen|einem|einer|eines
    '^ein(?=hundert|tausend)': ''
    '(?<=tausend)ein(?=hundert)': ''
    '(hundert|tausend)(?=(?:ein|zwei|drei|vier|fünf|sechs|sieb|acht|neun|zehn|elf|zwölf)(?!\w*(?:hundert|tausend)))': '\1und'
    '^eine (?=Mill)': 'einer '
    '^zwei$': zwo
  ordinal_variants: {'e$': er|en|em|es|ens}
  ordinal_context: '#\.'
  years: '{high}hundert{low}'
  scales: {million: 6, millionen: 6, milliarde: 9, milliarden: 9}
  halves: '{n}einhalb'
  named_decimals: {'1.5': anderthalb}
  denominators: {2: halb|halbe|halben|halbes|halber}
  denominator_variants: {'e$': el}
  unit_numerator: ein
  time_separator: ':|\.(?=\d\d Uhr)'
  time_suffix: Uhr
  times: '{hour} Uhr {minutes}|{hour} {minute}|{minutes} nach {hour}|{rest} vor {next}'
  times_by_minute: {0: '{hour} Uhr|{hour}', 15: 'Viertel nach {hour}|viertel {next}', 30: 'halb {next}', 45: 'Viertel vor {next}|dreiviertel {next}'}
  units: {'%': Prozent, ‰: Promille, °: Grad, °C: Grad Celsius|Grad, km: Kilometer|Kilometer|Kilometern, cm: Zentimeter, kg: Kilogramm|Kilogramm|Kilo}
  currencies: {€: Euro, $: Dollar, £: Pfund, CHF: Franken}
  cents: Cent|Rappen
  abbreviations: {dr: Doktor, prof: Professor, hr: Herr|Herrn, fr: Frau, nr: Nummer, st: Sankt, str: Straße, usw: und so weiter,
    bzw: beziehungsweise, ca: circa|zirka, 'z\. ?b': zum Beispiel, 'd\. ?h': das heißt, mio: Millionen|Million}
  spellings: {ä: ä|ae, ö: ö|oe, ü: ü|ue}
fr:
  point: virgule|point
  minus: moins
  conjunction: et
  range_word: à
  variants:
    '\bun$': une
    '^mille ': 'mil '
    soixante-dix: septante
    quatre-vingt-dix: nonante
    'soixante[ -](?:et )?onze': septante et un
    'soixante[ -](?:et )?douze': septante-deux
    'soixante[ -](?:et )?treize': septante-trois
    'soixante[ -](?:et )?quatorze': septante-quatre
    'soixante[ -](?:et )?quinze': septante-cinq
    'soixante[ -](?:et )?seize': septante-six
    'quatre-vingt[ -](?:et )?onze': nonante et un
    'quatre-vingt[ -](?:et )?douze': nonante-deux
    'quatre-vingt[ -](?:et )?treize': nonante-trois
    'quatre-vingt[ -](?:et )?quatorze': nonante-quatre
    'quatre-vingt[ -](?:et )?quinze': nonante-cinq
    'quatre-vingt[ -](?:et )?seize': nonante-six
    'quatre-vingt(?:s|(?=-(?:un|deux|trois|quatre|cinq|six|sept|huit|neuf)))': huitante
    '(vingt|cent)s\b': '\1'
  ordinal_variants: {'^premier$': première, '^deuxième$': second|seconde, '(?<=[er])$': s}
  ordinal_suffix: ers?|[èe]?res?|i?[èe]mes?|es?|nde?
  ordinal_context: '# (janv|févr|mars|avr|mai\b|juin|juil|août|sept|oct|nov|déc)'
  years: '{high} cent {low}'
  scales: {million: 6, millions: 6, milliard: 9, milliards: 9}
  halves: '{n} et demi|{n} et demie'
  fractions: '{n} {ordinal}|{n} sur {cardinal}'
  denominators: {2: demi|demie, 3: tiers, 4: quarts|quart}
  time_separator: ':| ?h ?'
  times: '{hour} heures {minutes}|{hour} heure {minutes}|{next} heures moins {rest}'
  times_by_minute: {0: '{hour} heures|{hour} heure', 15: '{hour} heures et quart|{hour} heure et quart',
    30: '{hour} heures et demie|{hour} heure et demie', 45: '{next} heures moins le quart|{next} heure moins le quart'}
  units: {'%': pour cent, °: degrés|degré, °C: degrés Celsius|degré Celsius|degrés, h: heures|heure, km: kilomètres|kilomètre,
    cm: centimètres|centimètre, kg: kilogrammes|kilogramme|kilos|kilo}
  currencies: {€: euros|euro|d'euros, $: dollars|dollar|de dollars, £: livres|livre, CHF: francs|franc}
  cents: centimes|centime|cents
  abbreviations: {'(?-i:M)(?=\. )': monsieur, mme: madame, mlle: mademoiselle, dr: docteur, st: saint, ste: sainte, etc: et cetera|et cétéra}
es:
  point: coma|punto|con
  minus: menos
  conjunction: y|con
  range_word: a|al
  variants: {'veintiuno\b': veintiún|veintiuna, '\buno\b': un|una, 'ientos\b': ientas}
  ordinal_variants: {'(?<=primer|tercer)o$': '', 'o\b': a|os|as}
  ordinal_suffix: '\.?(?:er|[rdtmvn]?[oa])'
  scales: {millón: 6, millones: 6}
  halves: '{n} y medio|{n} y media'
  denominators: {2: medio|media, 3: tercios|tercio}
  unit_numerator: 'un|'
  times: '{hour} y {minutes}|{hour} {minute}|{next} menos {rest}'
  times_by_minute: {0: '{hour}|{hour} en punto|{hour} horas', 15: '{hour} y cuarto', 30: '{hour} y media', 45: '{next} menos cuarto'}
  units: {'%': por ciento, °: grados|grado, °C: grados Celsius|grado Celsius|grados centígrados|grados, km: kilómetros|kilómetro, kg: kilogramos|kilogramo|kilos|kilo}
  currencies: {€: euros|euro|de euros, $: dólares|dólar|de dólares|pesos|peso, £: libras|libra}
  cents: céntimos|céntimo|centavos|centavo
  abbreviations: {sr: señor, sra: señora, srta: señorita, dr: doctor, dra: doctora, ud: usted, uds: ustedes, etc: etcétera}
it:
  point: virgola|punto
  minus: meno
  conjunction: e
  range_word: a|al
  variants: {'uno$': un|una, 'tré$': tre, 'centott': centoott}
  ordinal_variants: {'o$': a|i|e}
  ordinal_suffix: '[oa]'
  ordinal_context: '#°'
  scales: {milione: 6, milioni: 6, miliardo: 9, miliardi: 9}
  halves: '{n} e mezzo|{n} e mezza'
  denominators: {2: mezzo|mezza}
  unit_numerator: 'un|'
  times: '{hour} e {minutes}|{hour} {minute}|{next} meno {rest}'
  times_by_minute: {0: '{hour}', 15: '{hour} e un quarto', 30: '{hour} e mezza|{hour} e mezzo', 45: '{next} meno un quarto'}
  units: {'%': per cento, °: gradi|grado|, °C: gradi Celsius|grado Celsius|gradi, km: chilometri|chilometro, kg: chilogrammi|chilogrammo|chili|chilo}
  currencies: {€: euro|euro|di euro, $: dollari|dollaro|di dollari, £: sterline|sterlina}
  cents: centesimi|centesimo
  abbreviations: {'sig\.ra': signora, sig: signor|signore, dott: dottor|dottore, dr: dottor|dottore, prof: professor|professore, ecc: eccetera}
pt:
  point: vírgula|ponto
  minus: menos
  conjunction: e
  range_word: a
  digits: {"6": seis|meia}
  variants: {'\bum\b': uma, '\bdois\b': duas, 'entos\b': entas, 'deza(?=sse|nove)': deze, catorze: quatorze}
  ordinal_variants: {'o\b': a|os|as}
  ordinal_suffix: '\.?[oa]'
  scales: {milhão: 6, milhões: 6}
  halves: '{n} e meio|{n} e meia'
  denominators: {2: meio|meia, 3: terços|terço}
  unit_numerator: 'um|'
  time_separator: ':|h'
  times: '{hour} e {minutes}|{hour} horas e {minutes}|{hour} horas e {minutes} minutos|{hour} {minute}'
  times_by_minute: {0: '{hour} horas|{hour} hora|{hour}', 15: '{hour} e um quarto', 30: '{hour} e meia'}
  units: {'%': por cento, °: graus|grau, °C: graus Celsius|grau Celsius|graus, h: horas|hora, km: quilómetros|quilómetro|quilômetros|quilômetro}
  currencies: {€: euros|euro|de euros, R$: reais|real|de reais, $: dólares|dólar|de dólares, £: libras|libra}
  cents: cêntimos|cêntimo|centavos|centavo
  abbreviations: {sr: senhor, sra: senhora, dr: doutor, dra: doutora}
ca:
  point: coma|punt
  minus: menys
  conjunction: i|amb
  variants: {'\bun$': una|u, '\bdos\b': dues, 'cents\b': centes}
  ordinal_variants: {'è$': ena, '(?<=[rnt])$': a}
  ordinal_suffix: '[rntèa]'
  denominators: {2: mig|mitja, 3: terços|terç, 4: quarts|quart}
  times: '{hour} i {minutes}|{hour} {minute}'
  units: {'%': per cent}
  currencies: {€: euros|euro, $: dòlars|dòlar, £: lliures|lliura}
  cents: cèntims|cèntim
  abbreviations: {sr: senyor, sra: senyora, dr: doctor}
ro:
  point: virgulă
  minus: minus
  conjunction: și
  variants: {'\bunu$': un|una|o, '\bdoi\b': două, doisprezece: douăsprezece}
  denominators: {2: jumătate|doime, 3: treimi|treime, 4: sferturi|sfert}
  times: '{hour} și {minutes}|{hour} {minute}'
  units: {'%': la sută}
  currencies: {€: euro|euro|de euro, $: dolari|dolar|de dolari, £: lire|liră|de lire}
  cents: cenți|de cenți
  abbreviations: {dl: domnul, dna: doamna, dr: doctor|doctorul}
nl:
  point: komma|punt
  minus: min|minus
  conjunction: en
  range_word: tot
  variants: {één: een, '(honderd|duizend)(?=e|twee$|drie$|vier$|vijf$|zes$|zeven$|acht$|negen$|tien$)': '\1en'}
  ordinal_suffix: ste|de|e
  years: '{high}honderd {low}|{high} {low}'
  scales: {miljoen: 6, miljard: 9}
  halves: '{n} en een half'
  denominators: {2: half|halve, 4: kwart}
  time_separator: ':|\.(?=\d\d uur)'
  time_suffix: uur
  times: '{hour} uur {minutes}|{hour} {minute}|{minutes} over {hour}|{rest} voor {next}'
  times_by_minute: {0: '{hour} uur', 15: 'kwart over {hour}', 30: 'half {next}', 45: 'kwart voor {next}'}
  units: {'%': procent, °: graden|graad, °C: graden Celsius|graad Celsius|graden, km: kilometer}
  currencies: {€: euro, $: dollar, £: pond}
  cents: cent
  abbreviations: {dhr: de heer|meneer, mevr: mevrouw, dr: dokter|doctor, enz: enzovoort, bijv: bijvoorbeeld}
sv:
  point: komma
  minus: minus
  conjunction: och
  variants: {'ett$': en, etttusen: ettusen, '^ettusen': tusen, '^etthundra': hundra, förtio: fyrtio}
  ordinal_variants: {'a$': e}
  ordinal_suffix: ':[ae]'
  ordinal_context: '# (jan|feb|mars|apr|maj|jun|jul|aug|sep|okt|nov|dec)'
  years: '{high}hundra{low}|{high}{low}'
  halves: '{n} och en halv'
  denominators: {2: halv|halvt}
  denominator_variants: {'$': del|delar}
  times_by_minute: {0: '{hour}', 15: 'kvart över {hour}', 30: 'halv {next}', 45: 'kvart i {next}'}
  units: {'%': procent}
  currencies: {kr: kronor|krona, €: euro, $: dollar, £: pund}
  cents: öre|cent
  abbreviations: {dr: doktor, 't\. ?ex': till exempel, kl: klockan}
"no":
  point: komma
  minus: minus
  conjunction: og
  variants: {'\ben (?=hundre|tusen)': 'ett |', 'en$': ett|én|ei, syv: sju, ' og ': ' '}
  ordinal_context: '#\.'
  years: '{high} {low}|{high} hundre og {low}'
  halves: '{n} og en halv'
  denominators: {2: halv|halvt}
  denominator_variants: {'$': del|deler}
  times_by_minute: {0: '{hour}', 15: 'kvart over {hour}', 30: 'halv {next}', 45: 'kvart på {next}'}
  units: {'%': prosent}
  currencies: {kr: kroner|krone, €: euro, $: dollar, £: pund}
  cents: øre|cent
  abbreviations: {dr: doktor, kl: klokka|klokken}
da:
  point: komma
  minus: minus
  conjunction: og
  variants: {'et$': en|én|ét, '^et(?=hundrede|tusind)': '', tusinde: tusind, 'en millioner': en million, ' og (?=\w+hundrede)': ' '}
  ordinal_context: '#\.'
  years: '{high} hundrede og {low}|{high} hundrede {low}|{high} {low}'
  halves: '{n} og en halv'
  denominators: {2: halv|halvt}
  denominator_variants: {'$': del|dele}
  times_by_minute: {0: '{hour}', 15: 'kvart over {hour}', 30: 'halv {next}', 45: 'kvart i {next}'}
  units: {'%': procent}
  currencies: {kr: kroner|krone, €: euro, $: dollar, £: pund}
  cents: øre|cent
  abbreviations: {dr: doktor, hr: herr, kl: klokken}
is:
  point: komma
  minus: mínus
  conjunction: og
  variants: {'einn$': ein|eitt, 'tveir$': tvær|tvö, 'þrír$': þrjár|þrjú, 'fjórir$': fjórar|fjögur, '^eitt (?=hundrað|þúsund)': ''}
  years: '{high} hundruð {low}|{high} hundruð og {low}'
  units: {'%': prósent}
  currencies: {kr: krónur|króna, €: evrur|evra, $: dollarar|dollari}
fi:
  point: pilkku
  minus: miinus
  conjunction: ja
  inflections: {case: nominative|genitive|partitive|inessive|elative|illative|adessive|ablative|allative|essive|translative}
  ordinal_context: '#\.'
  halves: '{n} ja puoli'
  times_by_minute: {0: '{hour}', 30: 'puoli {next}'}
  units: {'%': prosenttia|prosentti|prosentin}
  currencies: {€: euroa|euro|euron, $: dollaria|dollari|dollarin, £: puntaa|punta}
  cents: senttiä|sentti
hu:
  point: egész|vessző
  minus: mínusz
  conjunction: és
  variants: {'kettő$': két, '^(?=száz|ezer)': egy}
  ordinal_context: '#\.'
  halves: '{n} és fél'
  times: '{hour} óra {minutes}|{hour} óra {minutes} perc|{hour} {minute}'
  units: {'%': százalék}
  currencies: {Ft: forint, €: euró, $: dollár, £: font}
  cents: cent
  abbreviations: {dr: doktor}
pl:
  point: przecinek|i
  minus: minus
  conjunction: i
  variants: {'^jeden$': jedna|jedno|jednego|jednej|jedną|jednym, '\bdwa$': dwie|dwóch|dwaj|dwoma, '\btrzy$': trzech|trzej, '\bcztery$': czterech, '\b(pię|sześ|dziewię|dziesię)ć$': '\1ciu', 'dwadzieścia': dwudziestu}
  ordinal_variants: {'y\b': ego|ym|a|ej|e|ą, '(?<=[gc])i$': iego|im|iej|ie|a|ia|ą|ią}
  ordinal_context: '#'
  halves: '{n} i pół'
  named_decimals: {'1.5': półtora|półtorej}
  units: {'%': procent}
  currencies: {zł: złotych|złoty|złote, €: euro, $: dolarów|dolar|dolary, £: funtów|funt|funty}
  cents: groszy|grosze|grosz|centów|centy
  abbreviations: {dr: doktor, prof: profesor, np: na przykład, itd: i tak dalej, ul: ulica|ulicy, nr: numer}
cs:
  point: celá|celé|celých|čárka
  minus: mínus|minus
  conjunction: a
  variants: {'jedna$': jeden|jedno|jednu, '\bdva$': dvě|dvou, '\btři$': tří}
  years: '{high} set {low}'
  halves: '{n} a půl'
  units: {'%': procent|procento|procenta}
  currencies: {Kč: korun|koruna|koruny, €: eur|euro|eura, $: dolarů|dolar|dolary}
  cents: haléřů|centů
  abbreviations: {dr: doktor, např: například}
sk:
  point: celých|celá|celé|čiarka
  minus: mínus
  conjunction: a
  variants: {'jeden$': jedna|jedno|jednu, 'dva$': dve|dvaja}
  years: '{high}sto {low}'
  halves: '{n} a pol'
  units: {'%': percent|percento|percentá}
  currencies: {€: eur|euro|eurá, $: dolárov|dolár|doláre}
  cents: centov|cent|centy
sl:
  point: celih|cela|celi|cele|vejica
  minus: minus
  conjunction: in
  variants: {'\bena$': en|eno|eden, '\bdve$': dva, '\bdva$': dve, '\btri$': trije}
  ordinal_variants: {'i$': a|o|e|ega|em}
  ordinal_context: '#\.'
  units: {'%': odstotkov|odstotek|odstotka|odstotki|odstotke}
  currencies: {€: evrov|evro|evra|evri|evre, $: dolarjev|dolar|dolarja|dolarji}
  cents: centov
sr:
  point: zapeta|zarez
  minus: minus
  conjunction: i
  variants: {'jedan$': jedna|jedno, '\bdva$': dve, '^jedna hiljada': hiljadu}
  units: {'%': posto|odsto|procenata}
  currencies: {€: evra|evro, $: dolara|dolar}
  cents: centi
  spellings: {а: а|a, б: б|b, в: в|v, г: г|g, д: д|d, ђ: ђ|đ, е: е|e, ж: ж|ž, з: з|z, и: и|i, ј: ј|j, к: к|k, л: л|l, љ: љ|lj, м: м|m,
    н: н|n, њ: њ|nj, о: о|o, п: п|p, р: р|r, с: с|s, т: т|t, ћ: ћ|ć, у: у|u, ф: ф|f, х: х|h, ц: ц|c, ч: ч|č, џ: џ|dž, ш: ш|š}
ru:
  point: запятая|и|точка|целых
  minus: минус
  conjunction: и
  range_word: до
  inflections: {case: n|g|d|a|i|p, gender: m|f|n}
  variants: {'^одн\w+ (?=тысяч)|^од\w+ (?=милли)': '', '^ноль$': нуль}
  ordinal_variants: {'ый$|ой$': ые|ых}
  ordinal_suffix: '-(?:[ыои]?й|[ая]?я|[ое]?го|[ое]?му|[ыо]?м|[оы]?е|у?ю|ы?х)'
  ordinal_context: '#'
  scales: {тысяч: 3, тысячи: 3, миллион: 6, миллиона: 6, миллионов: 6, миллиард: 9, миллиарда: 9, миллиардов: 9}
  halves: '{n} с половиной'
  named_decimals: {'1.5': полтора|полторы|полутора}
  denominators: {3: трети|треть, 4: четверти|четверть}
  times: '{hour} {minute}|{hour} часов {minutes} минут|{hour} часа {minutes} минут'
  times_by_minute: {0: '{hour} часов|{hour} часа|{hour} час|{hour}'}
  units: {'%': процентов|процент|процента|процентах|процентам, °: градусов|градус|градуса, °C: градусов Цельсия|градус Цельсия|градуса Цельсия|градусов|градуса,
    км: километров|километр|километра, кг: килограммов|килограмм|килограмма, 'г.': года|год|году|граммов}
  currencies: {₽: рублей|рубль|рубля, руб: рублей|рубль|рубля, €: евро, $: долларов|доллар|доллара, £: фунтов|фунт|фунта}
  cents: копеек|копейка|копейки|центов|цент|цента
  abbreviations: {'т\. ?е': то есть, 'т\. ?д': так далее, ул: улица|улице|улицу, г-н: господин, д-р: доктор}
uk:
  point: кома|цілих|і
  minus: мінус
  conjunction: і|та|й
  inflections: {case: nominative|genitive|dative|accusative|instrumental|locative, gender: masculine|feminine}
  variants: {'^одна (?=тисяча)': '', 'один$': одне}
  ordinal_variants: {'ий$': ого|ому|им|а|е|ої|у|ій, 'тій$': тього|тьому|тя|тє}
  ordinal_suffix: '-(?:й|го|му|м|[аяеєу]|ї)'
  ordinal_context: '#'
  halves: '{n} з половиною'
  units: {'%': відсотків|відсоток|відсотки|відсотка|процентів}
  currencies: {₴: гривень|гривня|гривні, грн: гривень|гривня|гривні, €: євро, $: доларів|долар|долари}
  cents: копійок|копійки|центів
be:
  point: коска|цэлых
  minus: мінус
  conjunction: і
  inflections: {gender: m|f|n}
  variants: {'^адна (?=тысяча)': ''}
  ordinal_variants: {'ы$': ага|ым}
  ordinal_suffix: '-(?:[ыія]|га|м|е)'  # no ordinal_context: num2words spells 80th as 70th
  units: {'%': працэнтаў|працэнт|працэнты|адсоткаў}
  currencies: {€: еўра, $: долараў|долар|долары}
  cents: цэнтаў
lt:
  point: kablelis
  minus: minus
  conjunction: ir
  variants: {'\bvienas (?=šimtas|tūkstantis)': '', 'vienas$': viena, '\bdu$': dvi, '(keturi|penki|šeši|septyni|aštuoni|devyni)$': '\1os'}
  units: {'%': procentų|procentas|procentai}
  currencies: {€: eurų|euras|eurai, $: dolerių|doleris|doleriai}
  cents: centų|centai
lv:
  point: komats
  minus: mīnus
  conjunction: un
  variants: {'viens$': viena, '(div|četr|piec|seš|septiņ|astoņ|deviņ)i$': '\1as', '\bsimt[us]\b': simts|simt}
  units: {'%': procenti|procents|procentu}
  currencies: {€: eiro, $: dolāri|dolārs|dolāru}
  cents: centi|centu
cy:
  decimal_mark: .
  point: pwynt
  minus: minws|meinws
  conjunction: a|ac
  variants: {'\bdau\b': dwy, '\btri\b': tair, '\bpedwar\b': pedair, '^pump$': pum, '^chwech$': chwe}
  ordinal_suffix: af|il|ydd|ed|fed|eg|ain
  units: {'%': y cant}
  currencies: {£: punt|bunt, €: ewro, $: doler}
  cents: ceiniog
tr:
  point: virgül|nokta
  minus: eksi
  conjunction: ve
  ordinal_context: '#\.'
  halves: '{n} buçuk'
  fractions: '{n} bölü {cardinal}'
  times_by_minute: {0: '{hour}', 30: '{hour} buçuk'}
  units: {'%': yüzde}
  prefix_units: '%'
  currencies: {₺: lira, TL: lira|Türk lirası, €: avro|euro, $: dolar}
  cents: kuruş|sent
  abbreviations: {dr: doktor, prof: profesör}
eo:
  point: komo
  minus: minus
  conjunction: kaj
  ordinal_suffix: -?a
  units: {'%': procentoj|procento|elcentoj}
  currencies: {€: eŭroj|eŭro, $: dolaroj|dolaro}
  cents: centimoj
